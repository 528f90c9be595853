"""The benchmark's turns and arithmetic. Nothing here depends on how long anything takes."""

import pytest
from running import BUILD, ROOT

from harness import modes, nvcc
from harness.figures import paired_ratio, ratio_of_sums
from harness.project import STAND_IN, StepFailedError
from harness.turns import Workload, started, take_turns

# Answers each request with its own count, after the number of requests so far.
COUNTER = 'echo ready; n=0; while read -r steps; do echo "seen=$((n += 1)) steps=$steps ns"; done <"$0"'


def test_a_change_of_the_hosts_speed_leaves_the_ratio_alone():
    # The host slows to half between the two halves of the second pair of turns.
    ratio = paired_ratio([[110, 220, 220]], [[100, 100, 200]])
    assert str(ratio) == "1.100"


def test_the_error_comes_from_the_pairs_of_processes():
    ratio = paired_ratio([[100, 100], [240, 240]], [[100, 100], [200, 200]])
    assert str(ratio) == "1.100 ± 0.100"


def test_a_peer_is_compared_with_its_own_group():
    assert str(paired_ratio([[150]], [[100], [300]])) == "1.500"
    assert ratio_of_sums([[150]], [[100], [300]]) == 1.5


def test_the_sums_show_a_cost_that_falls_on_few_turns():
    assert ratio_of_sums([[100, 100, 100, 200]], [[100] * 4]) == 1.25


def test_the_first_round_and_each_lead_in_are_not_counted():
    workload = Workload("counter", ("bash", "-c", COUNTER), steps_per_turn=10, copies=2)
    slow_peer = modes.Mode("peer", modes.NATIVE.prefix, is_peer=True, is_slow=True)
    timings = {}
    with started(workload, [modes.NATIVE, slow_peer]) as groups:
        take_turns(groups, 2, timings)
    assert timings["seen"] == {"native": [[4, 6], [4, 6]], "peer": [[2, 3]]}
    assert timings["steps"] == {"native": [[10, 10], [10, 10]], "peer": [[1, 1]]}


def test_a_late_failure_leaves_the_earlier_rounds():
    dies = COUNTER.replace("; done", "; ((n < 3)) || exit; done")
    workload = Workload("counter", ("bash", "-c", dies), steps_per_turn=1, copies=1)
    timings = {}
    with pytest.raises(StepFailedError, match="ended or hung"), started(workload, [modes.NATIVE]) as groups:
        take_turns(groups, 5, timings)
    assert timings["seen"] == {"native": [[2, 3]]}


def test_a_recorder_that_left_no_trace_gives_no_figures():
    workload = Workload("counter", ("bash", "-c", COUNTER), copies=1)
    with pytest.raises(StepFailedError, match="left no trace"), started(workload, [modes.RECORDED]):
        pass


def test_storm_takes_turns(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN))
    storm = nvcc.compile_program(ROOT / "bench/storm.cu", nvcc.stand_in_flags(), BUILD / "tests/storm")
    workload = Workload("storm", (str(storm), "2"), steps_per_turn=500, copies=1)
    timings = {}
    with started(workload, [modes.NATIVE, modes.RECORDED]) as groups:
        take_turns(groups, 2, timings)
    assert {call: len(by_mode["cudatrace"][0]) for call, by_mode in timings.items()} == dict.fromkeys(
        ("launch", "record", "copy", "getdevice"), 2
    )
