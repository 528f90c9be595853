"""Runs the cudatrace program."""

from __future__ import annotations

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path


class ProgramError(Exception):
    pass


def find() -> str:
    """The one that was installed with this package, since its environment need not be on PATH."""
    installed = [
        str(Path(file.locate()).parent)
        for distribution in metadata.distributions(name="cudatrace")
        for file in distribution.files or ()
        if file.name == "cudatrace" and file.parent.name == "bin"
    ]
    program = shutil.which("cudatrace", path=os.pathsep.join([*installed, *os.get_exec_path()]))
    if not program:
        raise ProgramError("the cudatrace program is neither in this Python environment nor on PATH")
    return str(Path(program).resolve())


def recording_environment(program: str, options: list[str]) -> dict[str, str]:
    """What `cudatrace run` gives a program. Asking it also checks the options before any test runs."""
    run = subprocess.run(
        [program, "run", *options, "--", "/usr/bin/env", "-0"], capture_output=True, check=False
    )
    if not run.stdout.endswith(b"\0"):
        raise ProgramError(os.fsdecode(run.stderr).partition("\n")[0] or "cudatrace run started no program")
    return dict(entry.split("=", 1) for entry in os.fsdecode(run.stdout).split("\0") if "=" in entry)
