"""Puts an installation into the wheel, so that pip leaves its folders side by side."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InstallationHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # `make dist` has one ready.
        tree = Path(os.environ.get("CUDATRACE_WHEEL_TREE") or self.build_tree())
        build_data.update(
            tag="py3-none-manylinux_2_28_x86_64",
            pure_python=False,
            shared_scripts={str(tree / "bin"): "/"},
            shared_data={str(tree / "lib"): "libexec", str(tree / "share"): "share"},
        )

    def build_tree(self) -> str:
        self.staging = tempfile.TemporaryDirectory()
        # pip hides the machine's packages from this process in a way that breaks the script's own pip.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        make = [
            "make",
            f"-j{len(os.sched_getaffinity(0))}",
            "install",
            f"DESTDIR={self.staging.name}",
            "PREFIX=",
        ]
        for command in (["scripts/setup", "--toolkit-only"], make):
            subprocess.run(command, cwd=self.root, env=environment, check=True)
        return self.staging.name
