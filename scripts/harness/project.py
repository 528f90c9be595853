"""Where the project's parts are, and how to run a program with them."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CUDATRACE = BUILD / "bin/cudatrace"
RECORDER = BUILD / "lib/libcudatrace.so"
STAND_IN = BUILD / "standin"
RECORDED_TRACES = ROOT / "tests/traces"

CORES = len(os.sched_getaffinity(0))
SKIP_STATUS = 77


class StepFailedError(Exception):
    """A build, run or analysis went wrong; the message says how."""


class UnavailableError(Exception):
    """Something cannot be tried on this machine; the message says what is missing."""


def require_built(*paths: Path) -> None:
    for path in paths:
        if not path.exists():
            raise StepFailedError(f"{path.relative_to(ROOT)} is missing: run make")


def require_modules(*modules: str) -> None:
    for module in modules:
        if not importlib.util.find_spec(module):
            raise UnavailableError(f"Python has no module {module}")


def recorder_environment(traces: Path) -> dict[str, str]:
    return {"LD_PRELOAD": str(RECORDER), "CUDATRACE_DIR": str(traces)}


def run(
    command: Sequence[str | Path],
    *,
    environment: Mapping[str, str] | None = None,
    timeout_seconds: int = 300,
    accepted_statuses: Sequence[int] = (0,),
    log: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Runs a command in the project's root; a status that is not accepted is a StepFailedError."""
    name = Path(command[0]).name
    try:
        finished = subprocess.run(
            command,
            cwd=ROOT,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=timeout_seconds,
            check=False,
        )
    except (subprocess.TimeoutExpired, OSError) as error:
        raise StepFailedError(f"{name}: {error}") from error
    output = finished.stdout + finished.stderr
    if log:
        log.write_text(output)
    if finished.returncode not in accepted_statuses:
        raise StepFailedError(f"{name} ended with status {finished.returncode}\n{output[-2000:].rstrip()}")
    return finished


def exit_status_of(main: Callable[[], int]) -> int:
    try:
        return main()
    except UnavailableError as reason:
        print(f"Skipped: {reason}.", file=sys.stderr)
        return SKIP_STATUS
    except StepFailedError as problem:
        print(problem, file=sys.stderr)
        return 2
