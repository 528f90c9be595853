"""Analyzes the session's traces once, at its end, and fails the guilty tests."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from cudatrace.pytest_log import label

NO_CUDA = "no process was seen to use CUDA"


class Verdict:
    def __init__(self, config: pytest.Config, command: list[str], folder: Path, needs_cuda: bool) -> None:
        self.config, self.command, self.folder, self.needs_cuda = config, command, folder, needs_cuda
        self.junit: Any = None
        self.held: list[pytest.TestReport | pytest.CollectReport] = []
        self.outcomes: dict[str, pytest.TestReport] = {}
        self.teardowns: dict[str, pytest.TestReport] = {}
        self.summary = ""

    def pytest_report_header(self) -> str:
        return f"cudatrace: recording into {self.folder}"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        # The JUnit writer cannot change a case that it has seen, so it gets the reports once they are final.
        for plugin in self.config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "LogXML":
                self.junit = self.config.pluginmanager.unregister(plugin)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.held.append(report)

    def pytest_internalerror(self, excrepr: object) -> None:
        if self.junit:
            self.junit.pytest_internalerror(excrepr)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.held.append(report)
        if report.when == "teardown":
            self.teardowns[report.nodeid] = report
        else:
            self.outcomes[label(report.nodeid)] = report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        final = list(self.held)
        if self.outcomes and not self.config.getoption("setupplan", False):
            failures = self.analyze()
            strays = [
                text for test in list(failures) if test not in self.outcomes for text in failures.pop(test)
            ]
            self.fail_tests(failures)
            final += self.fail_session(strays)
            if (failures or strays) and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if self.junit:
            self.write_junit(final)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:  # noqa: ANN401
        if self.summary:
            terminalreporter.section("cudatrace")
            terminalreporter.write_line(self.summary)

    def analyze(self) -> dict[str | None, list[str]]:
        """The texts that fail each test. None stands for the session."""
        if not any(self.folder.rglob("*.ctrace")):
            return {None: [in_pytests_terms(NO_CUDA)]} if self.needs_cuda else {}

        run = subprocess.run(
            [*self.command, "--format=tests", *["--require-cuda"] * self.needs_cuda, self.folder],
            cwd=self.config.invocation_params.dir,
            capture_output=True,
            check=False,
        )
        failures = defaultdict(list)
        with suppress(ValueError):
            verdict = json.loads(run.stdout)
            self.summary = in_pytests_terms(verdict["summary"].strip())
            for failure in verdict["failures"]:
                failures[failure["test"]].append(in_pytests_terms(failure["text"]))
        if run.returncode and not failures:
            failures[None].append(
                f"the analysis ended with status {run.returncode}\n{os.fsdecode(run.stderr)}"
            )
        return failures

    def fail_tests(self, failures: dict[str | None, list[str]]) -> None:
        changed = []
        for test, report in self.outcomes.items():
            text = "".join(failures.get(test, ())).rstrip()
            if text and report.failed:
                add_to_failure(report, text)
            elif text:
                report.outcome, report.longrepr = "failed", text
                vars(report).pop("wasxfail", None)
                changed.append(report)

        if changed and (terminal := self.config.pluginmanager.get_plugin("terminalreporter")):
            withdrawn = set(map(id, changed))
            for category, reports in list(terminal.stats.items()):
                reports[:] = [report for report in reports if id(report) not in withdrawn]
                if not reports:
                    del terminal.stats[category]
            terminal.write("\n")
            terminal.write_line("cudatrace fails these tests:")
        for report in changed:
            self.config.hook.pytest_runtest_logreport(report=report)
            # Other plugins write a test down when it ends.
            if (teardown := self.teardowns.get(report.nodeid)) and teardown.passed:
                self.config.hook.pytest_runtest_logreport(report=teardown)

    def fail_session(self, texts: list[str]) -> list[pytest.TestReport]:
        """What belongs to no test is an error of its own, so that no count or file says that all passed."""
        if not texts:
            return []
        report = pytest.TestReport(
            "cudatrace", ("cudatrace", None, "cudatrace"), {}, "failed", "\n".join(texts).rstrip(), "teardown"
        )
        if terminal := self.config.pluginmanager.get_plugin("terminalreporter"):
            terminal.stats.setdefault("error", []).append(report)
        return [report]

    def write_junit(self, reports: list[pytest.TestReport | pytest.CollectReport]) -> None:
        for report in reports:
            if isinstance(report, pytest.TestReport):
                self.junit.pytest_runtest_logreport(report)
            else:
                self.junit.pytest_collectreport(report)
        self.junit.pytest_sessionfinish()
        self.config.pluginmanager.register(self.junit)


def in_pytests_terms(text: str) -> str:
    if text == NO_CUDA:
        return f"{text}, so nothing was checked; --cudatrace-allow-no-cuda accepts that"
    return re.sub(r"(?<=[\s(])--(allow-incomplete|exact)(?![-\w])", r"--cudatrace-\1", text)


def add_to_failure(report: pytest.TestReport, text: str) -> None:
    if add_section := getattr(report.longrepr, "addsection", None):
        add_section("cudatrace", text)
    else:
        report.longrepr = f"{report.longrepr}\n\n{text}"
