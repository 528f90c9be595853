"""Compares the analyzer's findings with a variant's expected verdict."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.header import Details, Machine, Pattern, Variant
from harness.project import CUDATRACE, StepFailedError, run

Finding = dict[str, Any]
Site = dict[str, Any]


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


def lines_in(sites: Sequence[Site], source: Path) -> set[int]:
    frames = (frame for site in sites for frame in site["stack"])
    return {frame.get("line", 0) for frame in frames if Path(frame.get("file") or "").name == source.name}


def has_details(details: Details, subject: object, sites: Sequence[Site], source: Path) -> bool:
    said = "\n".join(prose(subject)).lower()
    return (
        lines_in(sites, source).issuperset(details.lines)
        and lines_in(sites[:1], source).issuperset(details.first_lines)
        and all(word.lower() in said for word in details.words)
        and all(
            len(set(re.findall(rf"\b{noun} (\d+)", said))) >= least
            for noun, least in details.least_named.items()
        )
    )


def matches(pattern: Pattern, finding: Finding, source: Path) -> bool:
    return (
        (finding["kind"], finding["rule"]) == (pattern.kind, pattern.rule)
        and finding["severity"] in pattern.severities
        and has_details(pattern.details, finding, finding["sites"], source)
    )


def summary(finding: Finding, source: Path) -> str:
    name = f"{finding['severity']} {finding['kind']}/{finding['rule']}"
    return f"{name} at lines {sorted(lines_in(finding['sites'], source))}: {finding['message']}"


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


def ending_mismatches(variant: Variant, trace: dict[str, Any], expected_state: str) -> list[str]:
    if trace["state"] != expected_state:
        return [f"the state is {trace['state']}, not {expected_state}"]
    calls, source = trace["open_calls"], variant.source
    if not variant.open_call:
        return []
    if len(calls) != 1 or not has_details(variant.open_call, calls[0], calls, source):
        found = [(call["call"], sorted(lines_in([call], source))) for call in calls]
        return [f"the open calls are {found}, not {variant.open_call}"]
    awaited = [lines_in([site], source) for site in calls[0]["waits_for"]]
    wanted = variant.awaited_lines
    if variant.awaits_more:
        awaited = awaited[: len(wanted)]
    if len(awaited) != len(wanted) or any(
        line not in each for line, each in zip(wanted, awaited, strict=True)
    ):
        return [f"the open call waits for lines {awaited}, not {wanted}"]
    return []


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


def check_verdict(variant: Variant, machine: Machine, traces: Sequence[Path], *, live: bool = False) -> None:
    analysis = run(
        [CUDATRACE, "analyze", "--allow-incomplete", "--format", "json", *traces], accepted_statuses=(0, 1)
    )
    try:
        report = json.loads(analysis.stdout)
        problems = mismatches(variant, machine, report["findings"])
        if variant.death is not None or "hangs" in variant.tags:
            # What is kept of a hang is a trace that never reaches the exit, of a process that is gone.
            problems += ending_mismatches(variant, report["traces"][0], "running" if live else "died")
        # A clean verdict on a trace with holes in it would prove nothing.
        # The stand-in has no Sanitizer API.
        problems += [
            f"not checked: {gap['message']}"
            for gap in report["not_checked"]
            if gap["incomplete"] and not (machine.stand_in and gap["topic"] == "no-sanitizer")
        ]
        # One is enough: a forked worker may leave a trace without ever calling CUDA.
        if not any(trace["events"] for trace in report["traces"]):
            problems.append("no trace holds any event")
    except (json.JSONDecodeError, KeyError) as error:
        raise StepFailedError(f"the report is not the documented JSON: {error!r}") from error
    if problems:
        raise StepFailedError("\n".join(problems))
