#!/usr/bin/env python3
"""Fails if source folders include each other's headers, or link to each other's symbols, in a cycle.

Run it at the root, after a build. Each folder is checked by its own files, and with all that is below it.
"""

import graphlib
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

PROGRAMS = ("analyzer", "preload")
ROOTS = (*PROGRAMS, "kernels", "trace")
OBJECTS = Path(os.environ.get("BUILD", "build"), "obj")

# A source file, the file that it needs, and for what.
Use = tuple[Path, Path, str]


def sources(root: str, *suffixes: str) -> list[Path]:
    return sorted(path for path in Path(root).rglob("*") if path.suffix in suffixes)


def includes() -> Iterator[Use]:
    for root in ROOTS:
        for source in sources(root, ".c", ".h", ".S", ".def", ".cu", ".cuh"):
            for header in re.findall(r'^#\s*include "(.+/.+)"', source.read_text(), re.MULTILINE):
                yield source, Path(header), "includes"


def symbols(source: Path) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is defined. gcc-nm reads objects that are for link-time optimization too."""
    command = ["gcc-nm", "--extern-only", "--portability", OBJECTS / source.with_suffix(".o")]
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        name, kind, *_ = line.split()
        yield name, kind not in "Uwv"


def exported() -> set[str]:
    """The recorder interposes on these. Its own calls of them are calls of libc or CUDA."""
    command = ["nm", "--dynamic", "--defined-only", "--portability", OBJECTS.parent / "lib/libcudatrace.so"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"^\w+", listing, re.MULTILINE))


def links(program: str, ignored: set[str]) -> Iterator[Use]:
    tables = {source: list(symbols(source)) for source in sources(program, ".c", ".S")}
    owners = {name: source for source, table in tables.items() for name, is_defined in table if is_defined}
    for source, table in tables.items():
        for name, is_defined in table:
            if not is_defined and name in owners and name not in ignored:
                yield source, owners[name], f"uses {name} of"


def folder_pairs(user: Path, used: Path) -> Iterator[tuple[str, str]]:
    """The two files' own folders, and the two sibling trees that hold them."""
    if user.parent != used.parent:
        yield f"{user.parent}/*", f"{used.parent}/*"
    common = len(Path(os.path.commonpath([user.parent, used.parent])).parts)
    if common < min(len(user.parent.parts), len(used.parent.parts)):
        yield f"{Path(*user.parts[: common + 1])}/**", f"{Path(*used.parts[: common + 1])}/**"


def find_cycle(uses: Iterable[Use]) -> list[str]:
    """One line for each step of a cycle, or none."""
    needs: dict[str, dict[str, str]] = defaultdict(dict)
    for user, used, how in uses:
        for start, end in folder_pairs(user, used):
            needs[start][end] = f"{user} {how} {used}"
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return [needs[start][end] for start, end in pairwise(reversed(error.args[1]))]
    return []


def check_itself() -> None:
    for first, second, third, fourth in (
        ("a/x.c", "b/y.h", "b/y.c", "a/x.h"),
        ("a/x.c", "a/b/y.h", "a/b/y.c", "a/x.h"),
        ("a/b/x.c", "c/y.h", "c/y.c", "a/d/x.h"),
    ):
        there, back = (Path(first), Path(second), ""), (Path(third), Path(fourth), "")
        assert find_cycle([there, back])
        assert not find_cycle([there])


def main() -> int:
    check_itself()
    ignored = exported()
    cycle = find_cycle([*includes(), *(use for program in PROGRAMS for use in links(program, ignored))])
    print("A cycle among folders:" if cycle else "No cycle among folders.", *cycle, sep="\n  ")
    return 1 if cycle else 0


if __name__ == "__main__":
    sys.exit(main())
