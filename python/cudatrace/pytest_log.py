"""Tells the analyzer which test ran when; docs/python.md has the file's layout."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pytest

MARKER = "cudatrace_allow"


def label(nodeid: str) -> str:
    """A test's id as one line of valid text."""
    if nodeid.isprintable():
        return nodeid
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in nodeid)


class LogWriter:
    """One for each process that runs tests. Its children record into the same folder."""

    def __init__(self, folder: Path) -> None:
        # Both are bound now, since a fixture may replace the file system or the clock.
        self.file = (folder / "cudatrace.tests").open("a", buffering=1, encoding="utf-8")
        self.now = partial(time.clock_gettime_ns, time.CLOCK_REALTIME)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        allowed = [str(word) for marker in item.iter_markers(MARKER) for word in marker.args or ["*"]]
        self.file.write(f"{self.now()}\t{label(','.join(allowed))}\t{label(item.nodeid)}\n")
        yield
        self.file.write(f"{self.now()}\t\t\n")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.file.write(f"{self.now()}\tend\t\n")

    def pytest_unconfigure(self) -> None:
        self.file.close()
