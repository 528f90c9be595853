"""The packed traces under tests/traces/: PROGRAM.VARIANT.ctrace, and .1.ctrace and so on for more processes.

Runs that saw two GPUs go in the subfolder two-gpus/.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from harness.header import Machine, Variant
from harness.project import CUDATRACE, RECORDED_TRACES, run


def folder_for(machine: Machine) -> Path:
    return RECORDED_TRACES if machine.devices == 1 else RECORDED_TRACES / "two-gpus"


def find(variant: Variant, machine: Machine) -> list[Path]:
    return sorted(folder_for(machine).glob(f"{variant.full_name}.*ctrace"))


def replace(variant: Variant, machine: Machine, raw_traces: Sequence[Path]) -> list[Path]:
    """Keeps the old traces unless every new one packs."""
    packed = []
    for index, raw in enumerate(raw_traces):
        output = raw.parent / "packed" / f"{variant.full_name}{f'.{index}' if index else ''}.ctrace"
        output.parent.mkdir(exist_ok=True)
        run([CUDATRACE, "pack", "--scrub", "--all-kernels", raw, "-o", output])
        packed.append(output)
    for old in find(variant, machine):
        old.unlink()
    folder_for(machine).mkdir(parents=True, exist_ok=True)
    return [Path(shutil.copy(trace, folder_for(machine))) for trace in packed]
