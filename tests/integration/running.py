"""Runs commands with the stand-in driver at hand, and reads the reports."""

import json
import os
import socket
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
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "plm", "isolated", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
]
SYSTEM_PYTHON = "/usr/bin/python3"


def torchrun(processes):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return [
        *(SYSTEM_PYTHON, "-m", "torch.distributed.run", f"--nproc_per_node={processes}"),
        *("--master_addr=127.0.0.1", f"--master_port={port}", "--monitor_interval=1", "--no_python"),
        # Debian's PyTorch 1.13 cannot parse the default, 0, of these two under Python 3.11.
        *("--redirects=1", "--tee=1", "--log_dir=logs"),
    ]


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
