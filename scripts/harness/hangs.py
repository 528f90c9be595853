"""Runs a variant that hangs, and judges it while it does."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.project import ROOT, StepFailedError, recorder_environment

PAUSE_SECONDS = 0.1
# The program's kernel gives up long before this, but a busy machine may be slow to start it.
MOST_SECONDS = 90


def wait_for_verdict(
    process: subprocess.Popen[bytes], folder: Path, check: Callable[[list[Path]], None]
) -> None:
    """Nothing tells when the program has reached its hang, so this tries until it ends."""
    problem = "the recorder left no trace"
    deadline = time.monotonic() + MOST_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(PAUSE_SECONDS)
        if traces := sorted(folder.glob("*.ctrace")):
            try:
                check(traces)
            except StepFailedError as mismatch:
                # The verdict on a program that has ended says nothing about its hang.
                if "state is exited" not in str(mismatch):
                    problem = str(mismatch)
            else:
                return
    raise StepFailedError(f"while it ran: {problem}\n{(folder / 'output.log').read_text()[-2000:]}".rstrip())


def record_hang(
    command: Sequence[str | Path],
    environment: Mapping[str, str],
    folder: Path,
    check: Callable[[list[Path]], None],
) -> list[Path]:
    """Returns copies of the traces as they were when `check` passed. SIGUSR1 then ends the hang."""
    shutil.rmtree(folder, ignore_errors=True)
    copies = folder / "hung"
    copies.mkdir(parents=True)
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=ROOT,
            env={**os.environ, **environment, **recorder_environment(folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        wait_for_verdict(process, folder, check)
        traces = [Path(shutil.copy(trace, copies)) for trace in sorted(folder.glob("*.ctrace"))]
        process.send_signal(signal.SIGUSR1)
        if process.wait(MOST_SECONDS):
            raise StepFailedError(f"ended with status {process.returncode} after its hang")
    except subprocess.TimeoutExpired as error:
        raise StepFailedError("SIGUSR1 did not end its hang") from error
    finally:
        process.kill()
        process.wait()
    return traces
