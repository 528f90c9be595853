"""Jobs on the stand-in NCCL, under real launchers. tests/fixtures/rank.c explains the scripts."""

import json
import subprocess
import time

import pytest
from running import (
    BUILD,
    CUDATRACE,
    ENVIRONMENT,
    MPIRUN,
    RECORDER,
    TIMEOUT_SECONDS,
    run,
    run_traced,
    torchrun,
)

RANK = BUILD / "standin/nccl/rank"
STEPS = "init times=50 repeat write all_reduce sync again"
LAUNCHERS = {"mpirun": lambda size: [*MPIRUN, "-n", str(size)], "torchrun": torchrun}


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    return LAUNCHERS[request.param]


def verdicts(folder):
    command = [CUDATRACE, "analyze", "--error-exitcode=0", "--allow-incomplete", "--format=json", "traces"]
    return [(each["rule"], each["ranks"]) for each in json.loads(run(folder, *command).stdout)["findings"]]


def test_a_correct_job_is_clean(tmp_path, launcher):
    report = run(tmp_path, CUDATRACE, "run", "--", *launcher(3), RANK, f"{STEPS} destroy").stderr
    assert "0 errors, 0 warnings" in report


def test_the_odd_rank_is_named(tmp_path, launcher):
    usual, odd = f"{STEPS} all_gather sync", f"{STEPS} count=8 all_gather sync"
    run_traced(tmp_path, *launcher(3), RANK, usual, odd, usual)
    assert verdicts(tmp_path) == [("collective-mismatch", [1])]


def test_a_killed_job_shows_its_deadlock(tmp_path, launcher):
    start = "init init seconds=3 alarm"
    scripts = (
        f"{start} all_reduce sync comm=1 all_reduce",
        f"{start} comm=1 all_reduce sync comm=0 all_reduce",
    )
    run_traced(tmp_path, "sh", "-c", '! "$@"', "sh", *launcher(2), RANK, *scripts)
    assert verdicts(tmp_path) == [("collective-deadlock", [0, 1])]


def test_a_live_job_is_clean_until_a_rank_has_long_been_missed(tmp_path):
    scripts = f"{STEPS} seconds=9 sleep all_reduce sync", f"{STEPS} all_reduce sync"
    recorded = ["-x", f"LD_PRELOAD={RECORDER}", "-x", "CUDATRACE_DIR=traces"]
    seen = []
    with subprocess.Popen(
        [*MPIRUN, "-n", "3", *recorded, RANK, *scripts],
        cwd=tmp_path,
        env={**ENVIRONMENT, "HOME": str(tmp_path)},
    ) as job:
        while len(list(tmp_path.glob("traces/*.ctrace"))) < 3 and job.poll() is None:
            time.sleep(0.1)
        while job.poll() is None:
            time.sleep(0.5)
            seen.append(verdicts(tmp_path))
        assert job.wait(TIMEOUT_SECONDS) == 0
    assert seen[0] == verdicts(tmp_path) == []
    stalled = [each for each in seen if each]
    assert stalled
    assert all(each == [("stalled-rank", [0])] for each in stalled)


def test_a_rank_that_is_not_recorded_makes_the_check_incomplete(tmp_path):
    unrecorded = ["-n", "1", "env", "-u", "LD_PRELOAD", RANK, STEPS]
    command = [CUDATRACE, "run", "--", *MPIRUN, "-n", "2", RANK, STEPS, ":", *unrecorded]
    assert "rank 2 of 3, which left no trace" in run(tmp_path, *command, status=2).stderr
