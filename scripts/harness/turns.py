"""Copies of a benchmark that stay alive and take short turns, since a shared host changes its speed."""

import contextlib
import os
import random
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.modes import Mode
from harness.project import ROOT, StepFailedError

PATIENCE_SECONDS = 180
# A process that has waited starts with cold caches, so one more step for each of these comes first, untimed.
STEPS_PER_LEAD_IN_STEP = 5

# By what is timed, then by mode, then by copy.
Timings = dict[str, dict[str, list[list[float]]]]


@dataclass(frozen=True)
class Workload:
    name: str
    command: tuple[str, ...]  # followed by a FIFO of step counts; answers each with "NAME=TIME ... ns"
    steps_per_turn: int = 10
    rounds: int = 40
    copies: int = 8  # of each mode: two processes of one program differ by several percent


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
            [*mode.prefix(self.files), *workload.command, fifo],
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
        raise StepFailedError(f"{self.workload.name} ended or hung under {self.mode.name}")

    def wait_until_ready(self) -> None:
        self.expect("^ready")

    def take_turn(self) -> dict[str, float]:
        """Gives nanoseconds a step."""
        steps = 1 if self.mode.is_slow else self.workload.steps_per_turn
        counts = [count for count in (steps // STEPS_PER_LEAD_IN_STEP, steps) if count]
        self.requests.write("".join(f"{count}\n" for count in counts))
        answers = [self.expect(r"(\w+=\d+ )+ns")[0] for _ in counts]
        return {name: float(time) for name, time in re.findall(r"(\w+)=(\d+)", answers[-1])}

    def let_go(self) -> None:
        self.requests.close()

    def wait_for_exit(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=PATIENCE_SECONDS)
        self.mode.check_that_it_ran(self.files)


@contextlib.contextmanager
def started(workload: Workload, modes: list[Mode]) -> Iterator[list[list[Stepper]]]:
    """Gives groups with one process of each mode. Only the first has the peers."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        groups: list[list[Stepper]] = [[] for _ in range(workload.copies)]
        for copy, group in enumerate(groups):
            for index, mode in enumerate(modes):
                if copy == 0 or not mode.is_peer:
                    group.append(Stepper(workload, mode, Path(folder) / f"{copy}.{index}"))
                    cleanup.callback(group[-1].kill)
        steppers = [stepper for group in groups for stepper in group]
        for stepper in steppers:
            stepper.wait_until_ready()
        yield groups
        for stepper in steppers:
            stepper.let_go()
        for stepper in steppers:
            stepper.wait_for_exit()


def take_round(groups: list[list[Stepper]]) -> dict[Stepper, dict[str, float]]:
    return {stepper: stepper.take_turn() for group in groups for stepper in random.sample(group, len(group))}


def take_turns(groups: list[list[Stepper]], rounds: int, timings: Timings) -> None:
    """Adds to `timings` after each round, so that a late failure leaves the earlier ones."""
    take_round(groups)  # not counted: it loads kernels and fills the allocator
    for _ in range(rounds):
        turns = take_round(groups)
        for copy, group in enumerate(groups):
            for stepper in group:
                for name, time in turns[stepper].items():
                    series = timings.setdefault(name, {}).setdefault(stepper.mode.name, [])
                    if len(series) == copy:
                        series.append([])
                    series[copy].append(time)
