"""A copy of bench/train.py that stays alive and trains on request, since PyTorch takes seconds to start."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

from harness.modes import Mode
from harness.project import ROOT, StepFailedError

PATIENCE_SECONDS = 180


class Trainer:
    def __init__(self, mode: Mode, folder: Path) -> None:
        self.mode = mode
        self.files = folder / "files"
        self.files.mkdir(parents=True)
        fifo = folder / "requests"
        os.mkfifo(fifo)
        # Opened for reading too, so that this never waits for a trainer that failed to start.
        self.requests = os.fdopen(os.open(fifo, os.O_RDWR), "w", buffering=1)
        self.process = subprocess.Popen(
            [*mode.prefix(self.files), sys.executable, "bench/train_turns.py", fifo],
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
        raise StepFailedError(f"bench/train.py ended or hung under {self.mode.name}")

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
