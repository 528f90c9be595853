"""Compares the analyzer's findings with a variant's expected verdict."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.header import Machine, Pattern, Variant
from harness.project import CUDATRACE, StepFailedError, run

Finding = dict[str, Any]


def prose(value: object) -> Iterator[str]:
    """What a finding says, leaving out its stacks, where the program's own names would match anything."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from prose(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("thread", "context", "device") and isinstance(item, int):
                yield f"{key} {item}"
            elif key not in ("stack", "kind", "rule"):
                yield from prose(item)


def lines_in(finding: Finding, source: Path) -> set[int]:
    frames = (frame for site in finding["sites"] for frame in site["stack"])
    return {frame.get("line", 0) for frame in frames if Path(frame.get("file") or "").name == source.name}


def matches(pattern: Pattern, finding: Finding, source: Path) -> bool:
    said = "\n".join(prose(finding)).lower()
    return (
        (finding["kind"], finding["rule"]) == (pattern.kind, pattern.rule)
        and finding["severity"] in pattern.severities
        and lines_in(finding, source).issuperset(pattern.lines)
        and all(word.lower() in said for word in pattern.words)
        and all(
            len(set(re.findall(rf"\b{noun} (\d+)", said))) >= least
            for noun, least in pattern.least_named.items()
        )
    )


def summary(finding: Finding, source: Path) -> str:
    name = f"{finding['severity']} {finding['kind']}/{finding['rule']}"
    return f"{name} at lines {sorted(lines_in(finding, source))}: {finding['message']}"


def mismatches(variant: Variant, machine: Machine, findings: Sequence[Finding]) -> list[str]:
    problems = []
    unlisted = list(findings)
    for expectation in variant.expectations:
        if not machine.is_a(expectation.place):
            continue
        patterns = expectation.alternatives
        found = [each for each in findings if any(matches(p, each, variant.source) for p in patterns)]
        unlisted = [each for each in unlisted if each not in found]
        if expectation.required and not found:
            problems.append("missing: " + " or ".join(pattern.text for pattern in patterns))
    anything_missing = bool(problems)
    for finding in unlisted:
        names = {finding["kind"], f"{finding['kind']}/{finding['rule']}"}
        if finding["severity"] != "note" or names.intersection(variant.forbidden):
            problems.append(f"unexpected: {summary(finding, variant.source)}")
        elif anything_missing:
            problems.append(f"also reported: {summary(finding, variant.source)}")
    return problems


def check_inference(traces: Sequence[Path]) -> None:
    """What was inferred from machine code must agree with what exact mode measured."""
    finished = [
        run([CUDATRACE, "kernels", "--compare", each], accepted_statuses=(0, 1, 2)) for each in traces
    ]
    if contradictions := [each.stdout[-2000:] for each in finished if each.returncode == 1]:
        raise StepFailedError("".join(contradictions).rstrip())
    # One is enough: a forked worker may never launch a kernel.
    if all(each.returncode for each in finished):
        raise StepFailedError("".join(each.stderr for each in finished).rstrip())


def check_verdict(variant: Variant, machine: Machine, traces: Sequence[Path]) -> None:
    analysis = run([CUDATRACE, "analyze", "--format", "json", *traces], accepted_statuses=(0, 1))
    try:
        report = json.loads(analysis.stdout)
        problems = mismatches(variant, machine, report["findings"])
        # A clean verdict on a trace with holes in it would prove nothing.
        problems += [
            f"{each['path']} lost {each['lost']} events" for each in report["traces"] if each["lost"]
        ]
        # One is enough: a forked worker may leave a trace without ever calling CUDA.
        if not any(trace["events"] for trace in report["traces"]):
            problems.append("no trace holds any event")
    except (json.JSONDecodeError, KeyError) as error:
        raise StepFailedError(f"the report is not the documented JSON: {error!r}") from error
    if problems:
        raise StepFailedError("\n".join(problems))
