"""The ways to run a benchmark: natively, under the recorder, and under each peer that is installed."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import nvcc
from harness.project import StepFailedError, recorder_environment


@dataclass(frozen=True)
class Mode:
    name: str
    # What goes before the program, given a folder for the tool's files.
    prefix: Callable[[Path], list[str]]
    leaves_files: bool = False
    is_peer: bool = False
    is_slow: bool = False  # so a turn is one step

    def check_that_it_ran(self, folder: Path) -> None:
        if self.leaves_files and not any(folder.iterdir()):
            raise StepFailedError(f"{self.name} left no trace, so its timings mean nothing")


def recorder(name: str, *settings: str) -> Mode:
    def prefix(folder: Path) -> list[str]:
        return ["env", *(f"{key}={value}" for key, value in recorder_environment(folder).items()), *settings]

    return Mode(name, prefix, leaves_files=True)


NATIVE = Mode("native", lambda _: ["env"])
RECORDED = recorder("cudatrace")
GUARDED = recorder("cudatrace with run's guards", "CUDATRACE_GUARDS=copies")
EXACT = recorder("cudatrace --exact", "CUDATRACE_EXACT=1")
EXACT_FOR_NOTHING = recorder(
    "--exact-kernels matching none", "CUDATRACE_EXACT=1", "CUDATRACE_EXACT_KERNELS=^$"
)
STREAM_SANITIZER = Mode(
    "torch sanitizer", lambda _: ["env", "TORCH_CUDA_SANITIZER=1"], is_peer=True, is_slow=True
)


def other_build(folder: Path, exact: bool) -> Mode:
    return recorder(
        "the other build", f"LD_PRELOAD={folder / 'lib/libcudatrace.so'}", f"CUDATRACE_EXACT={exact:d}"
    )


def installed(program: str) -> str | None:
    return shutil.which(program, path=nvcc.toolkit() / "bin") or shutil.which(program)


def nsight_systems() -> Mode | None:
    inside_nsight_compute = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
    program = str(inside_nsight_compute[-1]) if inside_nsight_compute else installed("nsys")
    if not program:
        return None
    options = ["profile", "-t", "cuda", "--sample=none", "--cpuctxsw=none"]
    return Mode(
        "nsys",
        lambda folder: [program, *options, "-o", str(folder / "report")],
        leaves_files=True,
        is_peer=True,
    )


def memcheck() -> Mode | None:
    program = installed("compute-sanitizer")
    return (
        Mode("memcheck", lambda _: [program, "--tool", "memcheck"], is_peer=True, is_slow=True)
        if program
        else None
    )
