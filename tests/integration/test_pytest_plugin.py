"""`pytest --cudatrace` fails the guilty tests and no others, in pytest's status, counts and JUnit."""

import json
import os
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest
from running import BUILD, CUDATRACE, HERE, RECORDER, ROOT, run

VARIABLES = {
    "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
    "PYTHONPATH": f"{ROOT / 'python'}:{HERE}",
    "PYTEST_PLUGINS": "cudatrace.pytest_plugin",
}
IMPORTS = """
import multiprocessing, os, subprocess, sys, threading
import pytest
from double_free import free_twice
from queued_work import *
"""
PARAMETERS = """
    @pytest.mark.parametrize("case", ["a", "b c::[racy]", "d", "e\\N{SNOWMAN}racy", "f"])
    def test_fill(case):
        fill_twice(waits="racy" not in case)

    class TestOther:
        def test_same_bug(self):
            fill_twice(waits=False)

    def test_without_cuda():
        pass
"""
GUILTY = {"test_fill[b c::[racy]]", "test_fill[e\\u2603racy]", "test_same_bug"}
WORKERS = pytest.mark.parametrize("workers", ["-n0", "-n2"])


class Session:
    """Runs pytest in a folder. `failures` has the text of each case that JUnit shows as failed."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "tmp").mkdir()

    def write(self, source):
        (self.folder / "test_it.py").write_text(IMPORTS + textwrap.dedent(source))

    def run(self, *options, status, command=("-m", "pytest"), **variables):
        variables = {**VARIABLES, "TMPDIR": str(self.folder / "tmp"), **variables}
        done = run(
            self.folder, sys.executable, *command, "--junitxml=j.xml", *options, status=status, **variables
        )
        self.output = done.stdout + done.stderr
        if status == pytest.ExitCode.USAGE_ERROR:
            return None
        self.last_line = done.stdout.splitlines()[-1]
        suite = ElementTree.parse(self.folder / "j.xml").find("testsuite")
        self.cases = [case.get("name") for case in suite]
        self.failures = {
            case.get("name"): part.text for case in suite for part in case if part.tag in ("failure", "error")
        }
        assert int(suite.get("failures")) + int(suite.get("errors")) == len(self.failures)
        return set(self.failures)


@pytest.fixture
def session(tmp_path):
    return Session(tmp_path)


@WORKERS
def test_the_same_bug_fails_each_guilty_test_and_no_other(session, workers):
    session.write(PARAMETERS)
    assert session.run("--cudatrace", workers, status=1) == GUILTY
    assert len(session.cases) == 7
    assert "3 failed, 4 passed" in session.last_line
    assert "FAILED test_it.py::test_fill[b c::[racy]]" in session.output
    assert all(text.count("[stream-race]") == 1 for text in session.failures.values())
    assert "TestOther.test_same_bug" in session.failures["test_same_bug"]
    assert not list(session.folder.rglob("*.ctrace"))


def test_it_is_off_unless_asked_for_and_remembers_failures(session):
    session.write(PARAMETERS)
    session.run(status=0)
    (session.folder / "pytest.ini").write_text("[pytest]\ncudatrace = true\n")
    session.run("--collect-only", status=0)
    session.run("-o", "cudatrace=false", status=0)
    assert session.run(status=1) == GUILTY
    session.run("--last-failed", status=1)
    assert set(session.cases) == GUILTY


@WORKERS
def test_threads_and_processes_count_for_the_test_that_runs(session, workers):
    session.write("""
        @pytest.fixture(scope="module")
        def pool():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                yield pool

        @pytest.mark.parametrize("waits", [True, False])
        class TestWith:
            def test_fork(self, waits):
                child = multiprocessing.get_context("fork").Process(target=fill_twice, args=[waits])
                child.start()
                child.join()

            def test_program(self, waits):
                subprocess.run([sys.executable, "-c", f"from queued_work import *; fill_twice({waits})"])

            def test_shared_pool(self, waits, pool):
                pool.apply(fill_twice, [waits])

            def test_thread(self, waits):
                thread = threading.Thread(target=fill_twice, args=[waits])
                thread.start()
                thread.join()
    """)
    guilty = {f"test_{name}[False]" for name in ("fork", "program", "shared_pool", "thread")}
    assert session.run("--cudatrace", workers, status=1) == guilty


def test_a_race_across_two_tests_names_both(session):
    session.write("""
        buffer = new_buffer()
        def test_leaves_work(): fill(buffer, 1)
        def test_between(): pass
        def test_meets_it(): fill(buffer, 2)
    """)
    assert session.run("--cudatrace", status=1) == {"test_meets_it"}
    assert "test_it.py::test_leaves_work" in session.failures["test_meets_it"]
    assert "test_it.py::test_meets_it" in session.failures["test_meets_it"]


def test_the_marker_allows_only_what_it_names_and_only_there(session):
    session.write("""
        allow = pytest.mark.cudatrace_allow

        @pytest.mark.parametrize("_", [
            pytest.param(0, id="rule", marks=allow("double-free")),
            pytest.param(0, id="unmarked"),
            pytest.param(0, id="kind", marks=allow("stream-race", "lifetime")),
            pytest.param(0, id="any", marks=allow),
            pytest.param(0, id="another", marks=allow("stream-race")),
        ])
        def test_free(_):
            free_twice()
    """)
    assert session.run("--cudatrace", "--strict-markers", status=1) == {
        "test_free[unmarked]",
        "test_free[another]",
    }
    session.run("--cudatrace", "-k", "rule or kind or any", status=0)


@WORKERS
def test_no_other_outcome_hides_a_finding(session, workers):
    session.write("""
        def test_fails_anyway():
            fill_twice(waits=False)
            assert "own" == "reason"

        def test_skips():
            fill_twice(waits=False)
            pytest.skip()

        @pytest.mark.xfail
        def test_expected_to_fail():
            fill_twice(waits=False)
            assert False

        @pytest.fixture
        def untidy():
            yield
            fill_twice(waits=False)

        def test_teardown(untidy):
            pass
    """)
    assert len(session.run("--cudatrace", workers, status=1)) == 4
    assert "4 failed in" in session.last_line
    assert all("[stream-race]" in text for text in session.failures.values())
    assert "'own' == 'reason'" in session.failures["test_fails_anyway"]


def test_a_bug_outside_any_test_is_an_error_of_the_session(session):
    session.write("""
        fill_twice(waits=False)
        def test_innocent(): fill_twice(waits=True)
    """)
    assert session.run("--cudatrace", status=1) == {"cudatrace"}
    assert "[stream-race]" in session.failures["cudatrace"]
    assert "1 passed, 1 error" in session.last_line


@pytest.mark.parametrize("body", ["pass", "driver.cuInit(0)"])
def test_a_run_without_cuda_fails(session, body):
    session.write(f"def test_nothing(): {body}")
    assert session.run("--cudatrace", status=1) == {"cudatrace"}
    assert "--cudatrace-allow-no-cuda" in session.failures["cudatrace"]
    session.run("--cudatrace-allow-no-cuda", status=0)


def test_an_incomplete_check_fails(session):
    session.write("def test_long(): fill_twice(waits=True, rounds=20000)")
    assert session.run("--cudatrace", status=1, CUDATRACE_MAX_SIZE="1M") == {"cudatrace"}
    assert "--cudatrace-allow-incomplete" in session.failures["cudatrace"]
    session.run("--cudatrace-allow-incomplete", status=0, CUDATRACE_MAX_SIZE="1M")


def test_a_baseline_knows_its_bug_in_every_parameter_but_no_other_bug(session):
    session.write(PARAMETERS)
    command = [Path(sys.executable).with_name("pytest"), "-k", "test_fill and not u2603"]
    session.run("--cudatrace-format=json:known.json", command=command, status=1)
    (finding,) = json.loads((session.folder / "known.json").read_text())["findings"]
    assert finding["tests"] == ["test_it.py::test_fill[b c::[racy]]"]
    assert session.run("--cudatrace-baseline=known.json", "-n2", status=1) == {"test_same_bug"}


def test_suppressions_and_fail_on(session):
    session.write(PARAMETERS)
    (session.folder / "it.supp").write_text("stream-race:test_same_bug\n")
    (session.folder / "pytest.ini").write_text("[pytest]\ncudatrace_suppressions = it.supp\n")
    assert session.run("--cudatrace", status=1) == GUILTY - {"test_same_bug"}
    session.run("--cudatrace-fail-on=lifetime", status=0)
    assert "[stream-race]" in session.output


def test_exact_mode_reaches_the_workers_and_kept_traces_name_the_tests(session):
    session.write("""
        def test_mode():
            assert b"CUDATRACE_EXACT=1" in open("/proc/self/environ", "rb").read()
            fill_twice(waits=False)
    """)
    session.run("--cudatrace-exact", "--cudatrace-dir=kept", "--cudatrace-allow-incomplete", "-n1", status=1)
    assert session.failures["test_mode"].startswith("error: ")
    assert "test_it.py::test_mode" in run(session.folder, CUDATRACE, "analyze", "kept", status=1).stdout


@pytest.mark.parametrize(
    ("option", "cause"),
    [("baseline=absent.json", "absent.json"), ("fail-on=typo", "'typo'"), ("format=html", "NAME:FILE")],
)
def test_a_bad_option_is_refused_before_any_test_runs(session, option, cause):
    session.write("open('imported', 'w')")
    session.run(f"--cudatrace-{option}", status=pytest.ExitCode.USAGE_ERROR)
    assert cause in session.output
    assert not (session.folder / "imported").exists()


def test_a_caller_of_pytest_main_is_not_run_twice(session):
    session.write(PARAMETERS)
    command = ("-c", "import sys, pytest; sys.exit(pytest.main(['--cudatrace', *sys.argv[1:]]))")
    session.run(command=command, status=pytest.ExitCode.USAGE_ERROR)
    assert 'LD_PRELOAD="$(cudatrace recorder)"' in session.output
    assert session.run(command=command, status=1, LD_PRELOAD=str(RECORDER)) == GUILTY
