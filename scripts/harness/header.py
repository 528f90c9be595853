"""Reads the expected verdicts, which are model-labelled, from a test program's opening comment.

Lines of that comment that begin with none of these words are prose:

    flags FLAG...            for nvcc
    imports MODULE...        what a Python program needs; it is skipped where one is missing
    environment NAME=VALUE...
    tags TAG...              these four are the whole program's, or after `variant` that variant's alone
    variant NAME [TAG...]    the program's argument; the lines below it, up to the next, describe it
    expect[WHERE] FINDING    must be reported
    allow[WHERE] FINDING     may be reported
    or FINDING               will do instead of the finding on the line above
    forbid KIND[/RULE]       must not be reported, even as a note
    dies SIGNAL|STATUS       it ends so, without its exit handlers
    fails STATUS             it exits so, through them
    open DETAIL...           the one call that has not returned, or that polls, when it dies or hangs
    awaits @mark...          all the work that this call waits for, in order; or its start, if `...` follows

Any other error or warning fails the variant; other notes do not.

    TAG      correct (prints result=correct on a GPU), same-output (prints the same on a GPU without the
             recorder), two-gpus, stand-in-only, gpu-only (as every Python program is),
             profiler (runs one, which exact mode excludes),
             hangs (until it gets SIGUSR1; it is judged while it does)
    [WHERE]  optional: [one-gpu], [two-gpus], [gpu] or [stand-in]
    FINDING  SEVERITY KIND/RULE DETAIL...; `warning+` is a warning or worse
    DETAIL   @mark      a site's stack holds the line that ends in the comment `@mark`
             first=@mark  the first site's stack does
             "words"    the finding says this, outside its stacks, in any case
             threads=N  it names at least N threads; likewise contexts=N and devices=N
"""

import copy
import itertools
import re
import shlex
import signal
from dataclasses import dataclass, field
from pathlib import Path

from harness.project import ROOT, StepFailedError

SEVERITIES = ("note", "warning", "error")
TAGS = {"correct", "same-output", "two-gpus", "gpu-only", "stand-in-only", "profiler", "hangs"}
DIRECTIVE = re.compile(
    r"(?://|#)\s+(flags|imports|environment|tags|variant|expect|allow|or|forbid|dies|fails|open|awaits)"
    r"(?:\[([^]]*)\])? (.+)",
)
PLACES = {"one-gpu", "two-gpus", "gpu", "stand-in"}
MARK = re.compile(r"(?://|#) @(\w+)$")


@dataclass(frozen=True)
class Machine:
    """What a variant ran on."""

    stand_in: bool
    devices: int

    def is_a(self, place: str | None) -> bool:
        return place in (
            None,
            "stand-in" if self.stand_in else "gpu",
            "one-gpu" if self.devices == 1 else "two-gpus",
        )


@dataclass
class Details:
    lines: list[int] = field(default_factory=list)
    first_lines: list[int] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    least_named: dict[str, int] = field(default_factory=dict)


@dataclass
class Pattern:
    """Describes one finding."""

    text: str
    severities: tuple[str, ...]
    kind: str
    rule: str
    details: Details


@dataclass
class Expectation:
    required: bool
    place: str | None
    alternatives: list[Pattern]


@dataclass
class Variant:
    source: Path
    name: str
    tags: set[str]
    flags: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    expectations: list[Expectation] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)
    death: int | None = None  # as subprocess gives it: a status, or minus a signal
    failure: int | None = None
    open_call: Details | None = None
    awaited_lines: list[int] = field(default_factory=list)
    awaits_more: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.source.stem}.{self.name}"

    @property
    def is_python(self) -> bool:
        return self.source.suffix == ".py"

    @property
    def has_two_gpu_verdict(self) -> bool:
        return "two-gpus" in self.tags or any(each.place == "two-gpus" for each in self.expectations)


def parse_details(words: list[str], marks: dict[str, int]) -> Details:
    details = Details()
    for detail in words:
        if (mark := re.fullmatch(r"(first=)?@(\w+)", detail)) and mark[2] in marks:
            (details.first_lines if mark[1] else details.lines).append(marks[mark[2]])
        elif detail.startswith('"'):
            details.words.append(detail.strip('"'))
        elif named := re.fullmatch(r"(thread|context|device)s=(\d+)", detail):
            details.least_named[named[1]] = int(named[2])
        else:
            raise ValueError(f"no such mark or detail: {detail}")
    return details


def parse_pattern(text: str, marks: dict[str, int]) -> Pattern:
    severity, name, *details = shlex.split(text, posix=False)
    least = SEVERITIES.index(severity.removesuffix("+"))
    kind, rule = name.split("/")
    severities = SEVERITIES[least:] if severity.endswith("+") else (severity,)
    return Pattern(text, severities, kind, rule, parse_details(details, marks))


def add_tags(variant: Variant, tags: list[str]) -> None:
    if not TAGS.issuperset(tags):
        raise ValueError(f"the tags are {', '.join(sorted(TAGS))}")
    variant.tags.update(tags)


def describe_variant(variant: Variant, directive: re.Match[str], marks: dict[str, int]) -> None:
    keyword, place, text = directive.groups()
    if place is not None and place not in PLACES:
        raise ValueError(f"no such place: {place}")
    if keyword == "flags":
        variant.flags += text.split()
    elif keyword == "imports":
        variant.imports += text.split()
    elif keyword == "environment":
        for setting in text.split():
            name, value = setting.split("=", 1)
            variant.environment[name] = value
    elif keyword == "tags":
        add_tags(variant, text.split())
    elif keyword == "fails":
        variant.failure = int(text)
    elif keyword == "dies":
        variant.death = int(text) if text.isdigit() else -signal.Signals[text]
    else:
        describe_verdict(variant, directive, marks)


def describe_verdict(variant: Variant, directive: re.Match[str], marks: dict[str, int]) -> None:
    keyword, place, text = directive.groups()
    if keyword == "forbid":
        variant.forbidden.append(text)
    elif keyword == "open":
        variant.open_call = parse_details(shlex.split(text, posix=False), marks)
    elif keyword == "awaits":
        variant.awaited_lines = parse_details(text.removesuffix("...").split(), marks).lines
        variant.awaits_more = text.endswith("...")
    elif keyword == "or":
        variant.expectations[-1].alternatives.append(parse_pattern(text, marks))
    else:
        variant.expectations.append(Expectation(keyword == "expect", place, [parse_pattern(text, marks)]))


def read_variants(source: Path) -> list[Variant]:
    lines = source.read_text().splitlines()
    marks = {mark[1]: number for number, line in enumerate(lines, 1) if (mark := MARK.search(line))}
    whole_program = Variant(source, "", set())
    comment = "#" if whole_program.is_python else "//"
    if whole_program.is_python:
        whole_program.tags.add("gpu-only")
    variants: list[Variant] = []
    for number, line in enumerate(itertools.takewhile(lambda line: line.startswith(comment), lines), 1):
        directive = DIRECTIVE.fullmatch(line)
        if not directive:
            continue
        try:
            if directive[1] == "variant":
                variants.append(copy.deepcopy(whole_program))
                variants[-1].name, *tags = directive[3].split()
                add_tags(variants[-1], tags)
            else:
                describe_variant(variants[-1] if variants else whole_program, directive, marks)
        except (ValueError, LookupError) as error:
            raise StepFailedError(f"{source}:{number}: bad {directive[1]} line: {error}") from error
    if not variants:
        raise StepFailedError(f"{source}: its opening comment lists no variant")
    return variants


def all_variants() -> list[Variant]:
    # Python first: those take longest, and can run while the others compile.
    sources = [path for pattern in ("*.py", "*.cu") for path in sorted((ROOT / "testapps").glob(pattern))]
    return [variant for source in sources for variant in read_variants(source)]
