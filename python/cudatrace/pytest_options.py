"""Each setting is --cudatrace-NAME on pytest's command line, cudatrace_NAME in its ini file, and --NAME to
the cudatrace program."""

from __future__ import annotations

from argparse import Namespace

import pytest

SWITCHES = {
    "exact": "measure what kernels and the CPU touch; slower",
    "allow-no-cuda": "pass even if no process used CUDA",
    "allow-incomplete": "pass even if the check could not be completed",
}
VALUES = {
    "suppressions": ("FILE", "set aside the findings that its lines match; repeatable"),
    "baseline": ("FILE", "fail only on findings that this JSON report does not have"),
    "fail-on": ("LIST", "severities, kinds and rules that fail a test, with commas (default: error)"),
    "format": ("NAME:FILE", "also write the report as json, html, sarif, text or suppressions; repeatable"),
    "dir": ("DIR", "keep the traces, in a new subfolder of DIR"),
}


def key_of(name: str) -> str:
    return "cudatrace_" + name.replace("-", "_")


def add(parser: pytest.Parser) -> None:
    group = parser.getgroup("cudatrace")
    purpose = "record the tests' CUDA calls, and fail each test that has a race or another error"
    group.addoption("--cudatrace", action="store_true", help=purpose)
    parser.addini("cudatrace", purpose, type="bool", default=False)
    for name, text in SWITCHES.items():
        group.addoption(f"--cudatrace-{name}", action="store_true", help=text)
        parser.addini(key_of(name), text, type="bool", default=False)
    for name, (metavar, text) in VALUES.items():
        group.addoption(f"--cudatrace-{name}", action="append", metavar=metavar, help=text)
        parser.addini(key_of(name), text, type="linelist")


def is_on(config: pytest.Config, given: Namespace) -> bool:
    """Any option on the command line turns it on, so that --cudatrace-exact alone does not pass unchecked."""
    keys = ["cudatrace", *map(key_of, [*SWITCHES, *VALUES])]
    return any(getattr(given, key, None) for key in keys) or config.getini("cudatrace")


def arguments(config: pytest.Config, name: str) -> list[str]:
    """The setting for the cudatrace program. The command line replaces the ini file."""
    given = getattr(config.known_args_namespace, key_of(name))
    setting = given or config.getini(key_of(name))
    if name in SWITCHES:
        return [f"--{name}"] if setting else []
    if name == "fail-on":
        return [f"--{name}={value}" for value in setting]

    # Absolute, since tests may change directory.
    base = config.inipath.parent if config.inipath and not given else config.invocation_params.dir
    if name != "format":
        return [f"--{name}={base / path}" for path in setting]
    outputs = [value.partition(":") for value in setting]
    if not all(path for _, _, path in outputs):
        raise pytest.UsageError("--cudatrace-format takes NAME:FILE, as in html:report.html")
    return [f"--format={form}:{base / path}" for form, _, path in outputs]
