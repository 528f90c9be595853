"""Under a launcher every process leaves its trace, and equal findings merge."""

import os
import signal
import socket
import subprocess
import sys

import pytest
from running import (
    CUDATRACE,
    ENVIRONMENT,
    MPIRUN,
    PROGRAM,
    RECORDER,
    TIMEOUT_SECONDS,
    only_finding,
    run,
    run_traced,
    torchrun,
)

HOST = socket.gethostname()


def test_run_around_mpirun(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    report = run_traced(tmp_path, *MPIRUN, "-n", "4", "--wdir", "elsewhere", *PROGRAM, "0", "1", "3").stderr
    assert f"where  ranks 0-1, 3 on {HOST}\n" in report
    finding = only_finding(tmp_path, traces=4)
    assert (finding["count"], finding["ranks"], finding["hosts"]) == (3, [0, 1, 3], [HOST])


def test_run_inside_mpirun(tmp_path):
    each = [CUDATRACE, "run", "--dir", "traces", "--error-exitcode", "0", "--", *PROGRAM]
    reports = run(tmp_path, *MPIRUN, "-n", "3", *each).stderr
    assert all(f"where  rank {rank} on {HOST}\n" in reports for rank in range(3))
    assert only_finding(tmp_path, traces=3)["ranks"] == [0, 1, 2]


def test_preloading_through_mpirun(tmp_path):
    run(tmp_path, *MPIRUN, "-n", "3", "-x", f"LD_PRELOAD={RECORDER}", "-x", "CUDATRACE_DIR=traces", *PROGRAM)
    assert only_finding(tmp_path, traces=3)["ranks"] == [0, 1, 2]


def test_run_around_torchrun(tmp_path):
    run_traced(tmp_path, *torchrun(2), *PROGRAM)
    assert only_finding(tmp_path, traces=2)["ranks"] == [0, 1]


def test_torchrun_inside_mpirun_gives_the_ranks(tmp_path):
    run_traced(tmp_path, *MPIRUN, "-n", "1", *torchrun(3), *PROGRAM, "1", "2")
    assert only_finding(tmp_path, traces=3)["ranks"] == [1, 2]


def test_run_around_ctest(tmp_path):
    (tmp_path / "build/inner").mkdir(parents=True)
    test = 'add_test({} "{}" "{}")\n'
    (tmp_path / "build/CTestTestfile.cmake").write_text(test.format("outer", *PROGRAM) + "subdirs(inner)\n")
    (tmp_path / "build/inner/CTestTestfile.cmake").write_text(test.format("inner", *PROGRAM))
    report = run_traced(tmp_path, "ctest", "--test-dir", "build", "-j2").stderr
    assert f"where  2 processes on {HOST}\n" in report
    assert only_finding(tmp_path, traces=2)["ranks"] == []


def test_run_around_pytest(tmp_path):
    (tmp_path / "test_app.py").write_text(
        "import ctypes, subprocess, pytest\n"
        "def test_in_process():\n"
        "    assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 0\n"
        "@pytest.mark.parametrize('name', 'ab')\n"
        "def test_in_child(name, tmp_path):\n"
        f"    subprocess.run({[str(word) for word in PROGRAM]}, cwd=tmp_path, check=True)\n"
    )
    assert "3 passed" in run_traced(tmp_path, sys.executable, "-m", "pytest", "--basetemp=scratch").stdout
    assert only_finding(tmp_path, traces=3)["count"] == 2


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "ALRM", "USR1", "USR2"])
def test_run_forwards_a_signal_and_still_reports(tmp_path, name):
    number = signal.Signals[f"SIG{name}"]
    script = (
        "import double_free, signal, sys\n"
        f"signal.pthread_sigmask(signal.SIG_BLOCK, [{number:d}])\n"
        "double_free.free_twice()\n"
        "print('ready', flush=True)\n"
        f"sys.exit(signal.sigtimedwait([{number:d}], {TIMEOUT_SECONDS}).si_signo + 100)\n"
    )
    command = [CUDATRACE, "run", "--", sys.executable, "-c", script]
    with subprocess.Popen(
        command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert "[double-free]" in process.communicate()[1]
    assert process.returncode == number + 100


def test_run_keeps_the_programs_own_preload(tmp_path):
    script = (
        "import double_free, os\n"
        "double_free.free_twice()\n"
        "print(os.environ['LD_PRELOAD'], 'libanl' in open('/proc/self/maps').read())\n"
    )
    finished = run_traced(tmp_path, sys.executable, "-c", script, LD_PRELOAD="libanl.so.1")
    assert finished.stdout == f"libanl.so.1:{os.path.realpath(RECORDER)} True\n"
    only_finding(tmp_path, traces=1)
