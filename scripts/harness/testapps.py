"""Builds the test programs and runs their variants under the recorder."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path

from harness import nvcc
from harness.header import Variant
from harness.project import (
    BUILD,
    ROOT,
    SKIP_STATUS,
    StepFailedError,
    UnavailableError,
    recorder_environment,
    require_modules,
    run,
)

# Long enough for torch.compile with a cold cache on a busy machine.
RUN_TIMEOUT_SECONDS = 150


class Programs:
    """Compiles in the background, once for each source and set of flags."""

    def __init__(self, variants: Sequence[Variant], pool: Executor, *, stand_in: bool) -> None:
        folder = BUILD / "testapps" / ("standin" if stand_in else "gpu")
        complete_flags = nvcc.stand_in_flags if stand_in else nvcc.gpu_flags
        self._kernel_image = pool.submit(
            nvcc.compile_program,
            ROOT / "kernels/test_kernels.cuh",
            complete_flags(["-x", "cu", "-fatbin"]),
            folder / "test_kernels.fatbin",
        )
        builds: dict[Path, Future[Path]] = {}
        self._build_of: dict[str, Future[Path]] = {}
        for variant in variants:
            if variant.is_python:
                continue
            flags = complete_flags(variant.flags)
            output = folder / f"{variant.source.stem}-{hashlib.sha256(str(flags).encode()).hexdigest()[:6]}"
            if output not in builds:
                builds[output] = pool.submit(nvcc.compile_program, variant.source, flags, output)
            self._build_of[variant.full_name] = builds[output]

    def command(self, variant: Variant) -> list[str | Path]:
        """Waits until the variant can run."""
        if variant.is_python:
            require_modules(*variant.imports)
            return [sys.executable, variant.source.relative_to(ROOT), variant.name]
        self._kernel_image.result()
        return [self._build_of[variant.full_name].result().relative_to(ROOT), variant.name]


def output_without_recorder(command: Sequence[str | Path], environment: Mapping[str, str]) -> str:
    try:
        return run(command, environment=environment, timeout_seconds=RUN_TIMEOUT_SECONDS).stdout
    except StepFailedError as problem:
        raise StepFailedError(f"without the recorder: {problem}") from problem


def record(
    command: Sequence[str | Path], environment: Mapping[str, str], folder: Path, status: int | None = None
) -> tuple[list[Path], subprocess.CompletedProcess[str]]:
    """Returns the run's traces and output, both of which it leaves in a fresh folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    finished = run(
        command,
        environment={**environment, **recorder_environment(folder)},
        timeout_seconds=RUN_TIMEOUT_SECONDS,
        accepted_statuses=(status or 0, SKIP_STATUS),
        log=folder / "output.log",
    )
    if finished.returncode == SKIP_STATUS:
        raise UnavailableError(finished.stdout.strip().removeprefix("skipped: "))
    traces = sorted(folder.glob("*.ctrace"))
    if not traces:
        raise StepFailedError(f"the recorder left no trace\n{finished.stderr.rstrip()}")
    return traces, finished
