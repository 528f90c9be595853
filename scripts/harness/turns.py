"""A copy of a benchmark that stays alive and takes steps on request, since PyTorch takes seconds to start."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from harness.modes import Mode
from harness.project import ROOT, StepFailedError

PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class Workload:
    module: str  # in bench/
    arguments: tuple[str, ...] = ()
    steps_per_turn: int = 10
    copies: int = 3  # of each mode: two processes of one program differ by several percent

    def __str__(self) -> str:
        return " ".join((f"{self.module}.py", *self.arguments))


class Stepper:
    def __init__(self, workload: Workload, mode: Mode, folder: Path) -> None:
        self.workload = workload
        self.mode = mode
        self.files = folder / "files"
        self.files.mkdir(parents=True)
        fifo = folder / "requests"
        os.mkfifo(fifo)
        # Opened for reading too, so that this never waits for a copy that failed to start.
        self.requests = os.fdopen(os.open(fifo, os.O_RDWR), "w", buffering=1)
        self.process = subprocess.Popen(
            [
                *mode.prefix(self.files),
                sys.executable,
                "bench/turns.py",
                fifo,
                workload.module,
                *workload.arguments,
            ],
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        )

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def expect(self, pattern: str) -> re.Match[str]:
        watchdog = threading.Timer(PATIENCE_SECONDS, self.kill)
        watchdog.start()
        try:
            for line in self.process.stdout or ():
                if match := re.search(pattern, line):
                    return match
        finally:
            watchdog.cancel()
        raise StepFailedError(f"{self.workload} ended or hung under {self.mode.name}")

    def wait_until_ready(self) -> None:
        self.expect("^ready")

    def nanoseconds_per_step(self, steps: int) -> float:
        print(steps, file=self.requests)
        return float(self.expect(r"([\d.]+) ms/step")[1]) * 1e6

    def let_go(self) -> None:
        self.requests.close()

    def wait_for_exit(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=PATIENCE_SECONDS)
        self.mode.check_that_it_ran(self.files)
