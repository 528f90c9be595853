"""`pytest --cudatrace`: gets the recorder into the process, and registers the parts that it needs."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from cudatrace import program, pytest_options
from cudatrace.pytest_log import MARKER, LogWriter
from cudatrace.pytest_verdict import Verdict

# How xdist's workers learn of the session's folder.
SESSION_FOLDER = "CUDATRACE_PYTEST_DIR"
LOG_PLUGIN = "cudatrace-log"


class LateRegistration:
    """Later plugins are called first, and the verdict must come before pytest's cache saves the failures."""

    def __init__(self, plugin: object) -> None:
        self.plugin = plugin

    def pytest_configure(self, config: pytest.Config) -> None:
        config.pluginmanager.register(self.plugin)


def pytest_addoption(parser: pytest.Parser) -> None:
    pytest_options.add(parser)


def restart(config: pytest.Config, environment: dict[str, str]) -> None:
    """Only a new process can preload a library. A caller of pytest.main() would do its own work twice."""
    if list(config.invocation_params.args) != sys.argv[1:] or sys.argv[0] in ("", "-"):
        exact = "CUDATRACE_EXACT=1 " if environment.get("CUDATRACE_EXACT") == "1" else ""
        raise pytest.UsageError(
            "cudatrace cannot restart a program that calls pytest.main(); "
            f'start that program with {exact}LD_PRELOAD="$(cudatrace recorder)"'
        )
    # Unlike sys.argv, this has the interpreter's own options.
    words = Path("/proc/self/cmdline").read_bytes().split(b"\0")[1:-1]
    sys.stdout.flush()
    os.execve(sys.executable, [sys.executable, *map(os.fsdecode, words)], environment)


def record_into(config: pytest.Config, folder: Path) -> None:
    folder.mkdir(mode=0o700)
    os.environ["CUDATRACE_DIR"] = str(folder)
    config.pluginmanager.register(LogWriter(folder), LOG_PLUGIN)


def start_session(config: pytest.Config) -> None:
    def settings(*names: str) -> list[str]:
        return [argument for name in names for argument in pytest_options.arguments(config, name)]

    judging = settings("suppressions", "baseline", "fail-on", "format", "allow-incomplete")
    kept = settings("dir")
    recording = [*settings("exact", "allow-no-cuda"), *(kept or [f"--dir={tempfile.gettempdir()}"])]
    try:
        cudatrace = program.find()
        environment = program.recording_environment(cudatrace, [*judging, *recording])
    except program.ProgramError as error:
        raise pytest.UsageError(error) from error

    is_loaded = "libcudatrace.so" in os.environ.get("LD_PRELOAD", "")
    if not is_loaded or os.environ.get("CUDATRACE_EXACT") != environment.get("CUDATRACE_EXACT"):
        restart(config, environment)

    # Guards must be there from a process's start, and are if it was restarted.
    environment.pop("CUDATRACE_GUARDS", None)
    folder = Path(environment["CUDATRACE_DIR"])
    os.environ.update({name: value for name, value in environment.items() if name.startswith("CUDATRACE_")})
    os.environ[SESSION_FOLDER] = str(folder)
    record_into(config, folder)
    if not kept:
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    needs_cuda = not settings("allow-no-cuda")
    verdict = Verdict(config, [cudatrace, "analyze", *judging], folder, needs_cuda)
    config.pluginmanager.register(LateRegistration(verdict))


# Before conftest.py can use CUDA, and before pytest redirects the standard streams.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    if "PYTEST_XDIST_WORKER" in os.environ and SESSION_FOLDER in os.environ:
        record_into(early_config, Path(os.environ.pop(SESSION_FOLDER)) / f"worker.{os.getpid()}")
    elif pytest_options.is_on(early_config, early_config.known_args_namespace):
        start_session(early_config)
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(*kinds_or_rules): this test provokes these CUDA errors, or any, on purpose"
    )
    if pytest_options.is_on(config, config.option) and not config.pluginmanager.has_plugin(LOG_PLUGIN):
        raise pytest.UsageError(f"conftest.py loads cudatrace too late; use -p {__name__}")
