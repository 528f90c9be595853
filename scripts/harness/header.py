"""Reads the expected verdicts, which are model-labelled, from a test program's opening comment.

Lines of that comment that begin with none of these words are prose:

    flags FLAG...            for nvcc: the whole program's, or after `variant` that variant's alone
    variant NAME [TAG...]    the program's argument; the lines below it, up to the next, describe it
    expect[WHERE] FINDING    must be reported
    allow[WHERE] FINDING     may be reported
    or FINDING               will do instead of the finding on the line above
    forbid KIND[/RULE]       must not be reported, even as a note

Any other error or warning fails the variant; other notes do not.

    TAG      correct (prints result=correct on a GPU), two-gpus, gpu-only, stand-in-only
    [WHERE]  optional: [one-gpu], [two-gpus], [gpu] or [stand-in]
    FINDING  SEVERITY KIND/RULE DETAIL...; `warning+` is a warning or worse
    DETAIL   @mark      a site's stack holds the line that ends in the comment `@mark`
             "words"    the finding says this, outside its stacks, in any case
             threads=N  it names at least N threads; likewise contexts=N and devices=N
"""

import itertools
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from harness.project import ROOT, StepFailedError

SEVERITIES = ("note", "warning", "error")
TAGS = {"correct", "two-gpus", "gpu-only", "stand-in-only"}
DIRECTIVE = re.compile(
    r"(?://|#)\s+(flags|variant|expect|allow|or|forbid)(?:\[([^]]*)\])? (.+)",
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
class Pattern:
    """Describes one finding."""

    text: str
    severities: tuple[str, ...]
    kind: str
    rule: str
    lines: list[int] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    least_named: dict[str, int] = field(default_factory=dict)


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
    flags: list[str]
    expectations: list[Expectation] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        return f"{self.source.stem}.{self.name}"

    @property
    def has_two_gpu_verdict(self) -> bool:
        return "two-gpus" in self.tags or any(each.place == "two-gpus" for each in self.expectations)


def parse_pattern(text: str, marks: dict[str, int]) -> Pattern:
    severity, name, *details = shlex.split(text, posix=False)
    least = SEVERITIES.index(severity.removesuffix("+"))
    kind, rule = name.split("/")
    pattern = Pattern(text, SEVERITIES[least:] if severity.endswith("+") else (severity,), kind, rule)
    for detail in details:
        if detail.startswith("@") and detail[1:] in marks:
            pattern.lines.append(marks[detail[1:]])
        elif detail.startswith('"'):
            pattern.words.append(detail.strip('"'))
        elif named := re.fullmatch(r"(thread|context|device)s=(\d+)", detail):
            pattern.least_named[named[1]] = int(named[2])
        else:
            raise ValueError(f"no such mark or detail: {detail}")
    return pattern


def describe_variant(variant: Variant, directive: re.Match[str], marks: dict[str, int]) -> None:
    keyword, place, text = directive.groups()
    if place is not None and place not in PLACES:
        raise ValueError(f"no such place: {place}")
    if keyword == "flags":
        variant.flags += text.split()
    elif keyword == "forbid":
        variant.forbidden.append(text)
    elif keyword == "or":
        variant.expectations[-1].alternatives.append(parse_pattern(text, marks))
    else:
        variant.expectations.append(Expectation(keyword == "expect", place, [parse_pattern(text, marks)]))


def read_variants(source: Path) -> list[Variant]:
    lines = source.read_text().splitlines()
    marks = {mark[1]: number for number, line in enumerate(lines, 1) if (mark := MARK.search(line))}
    comment = "#" if source.suffix == ".py" else "//"
    program_flags: list[str] = []
    variants: list[Variant] = []
    for number, line in enumerate(itertools.takewhile(lambda line: line.startswith(comment), lines), 1):
        directive = DIRECTIVE.fullmatch(line)
        if not directive:
            continue
        try:
            if directive[1] == "variant":
                name, *tags = directive[3].split()
                if not TAGS.issuperset(tags):
                    raise ValueError(f"the tags are {', '.join(sorted(TAGS))}")
                variants.append(Variant(source, name, set(tags), list(program_flags)))
            elif directive[1] == "flags" and not variants:
                program_flags += directive[3].split()
            else:
                describe_variant(variants[-1], directive, marks)
        except (ValueError, IndexError) as error:
            raise StepFailedError(f"{source}:{number}: bad {directive[1]} line: {error}") from error
    if not variants:
        raise StepFailedError(f"{source}: its opening comment lists no variant")
    return variants


def all_variants() -> list[Variant]:
    sources = sorted(path for path in (ROOT / "testapps").iterdir() if path.suffix in (".cu", ".py"))
    return [variant for source in sources for variant in read_variants(source)]
