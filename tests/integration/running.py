"""Runs commands with the stand-in driver at hand, and reads the reports."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
CUDATRACE = BUILD / "bin/cudatrace"
RECORDER = BUILD / "lib/libcudatrace.so"
PROGRAM = [sys.executable, HERE / "double_free.py"]
TIMEOUT_SECONDS = 120

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LD_LIBRARY_PATH": str(BUILD / "standin"),
    "PYTHONPATH": str(HERE),
    "PYTHONDONTWRITEBYTECODE": "1",
}


def run(folder, *command, status=0, **variables):
    finished = subprocess.run(
        command,
        cwd=folder,
        env={**ENVIRONMENT, "HOME": str(folder), **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished


def make(*arguments):
    subprocess.run(["make", "-s", "-C", ROOT, *arguments], check=True)


def run_traced(folder, *command, **variables):
    return run(folder, CUDATRACE, "run", "--dir", "traces", "--", *command, status=1, **variables)


def only_finding(folder, *, traces):
    report = json.loads(run(folder, CUDATRACE, "analyze", "--format", "json", "traces", status=1).stdout)
    assert [trace["complete"] for trace in report["traces"]] == [True] * traces
    (finding,) = report["findings"]
    assert finding["rule"] == "double-free"
    return finding
