#!/usr/bin/env python3
"""Compares the recorder's wrappers and constants for cuBLAS and cuDNN with the toolkit's headers."""

import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = Path(subprocess.check_output([ROOT / "scripts/cuda-home"], text=True).strip()) / "include"
COMPILER = ["-D_GNU_SOURCE", f"-I{INCLUDE}", f"-I{ROOT}", "-x", "c++", "-"]

# The wrappers pass every argument in an integer register or a stack word, so size and kind must agree.
SAME_KIND = """
#include <type_traits>
template <class A, class B> constexpr bool alike =
    sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
    std::is_scalar_v<A> && !std::is_floating_point_v<A>;
"""


def preprocess(source):
    return " ".join(subprocess.check_output(["c++", "-E", "-P", *COMPILER], input=source, text=True).split())


def parameters_in(text):
    """Each as its type and its name."""
    found = [re.fullmatch(r"(.*?)(\w+)(\[\])?", one.strip()) for one in text.split(",") if one != "void"]
    return [(one[1] + ("*" if one[3] else ""), one[2]) for one in found]


class Library:
    def setUp(self):
        if not (INCLUDE / self.headers[0]).exists():
            self.skipTest(f"the toolkit has no {self.headers[0]}")
        self.includes = "".join(f"#include <{header}>\n" for header in self.headers)
        self.theirs = preprocess(self.includes)
        self.folder = ROOT / "preload/library" / self.name

    def assert_compiles(self, assertions):
        source = self.includes + SAME_KIND + "\n".join(assertions)
        done = subprocess.run(
            ["c++", "-std=c++17", "-fsyntax-only", "-w", *COMPILER],
            input=source,
            text=True,
            capture_output=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_signatures(self):
        ours = preprocess("".join(f'#include "{path}"\n' for path in sorted(self.folder.glob("*.c"))))
        declared = dict(
            re.findall(rf"(?:int|size_t) (?:hooked_)?({self.name}[A-Z]\w+) ?\(([^()]*)\)(?:;| __asm__)", ours)
        )
        self.assertGreaterEqual(len(declared), self.fewest_functions)
        assertions = []
        for name, text in declared.items():
            their_text = re.search(rf"(?:Status_t|size_t) {name}\(([^()]*)\);", self.theirs)[1]
            our_parameters, their_parameters = parameters_in(text), parameters_in(their_text)
            self.assertEqual([one[1] for one in our_parameters], [one[1] for one in their_parameters], name)
            for (our_type, label), (their_type, _) in zip(our_parameters, their_parameters, strict=True):
                assertions.append(f'static_assert(alike<{their_type}, {our_type}>, "{name}: {label}");')
        self.assert_compiles(assertions)

    def test_constants(self):
        """An older toolkit lacks the newest."""
        ours = re.findall(r"(CU\w+) = (\d+)", (self.folder / "abi.h").read_text())
        known = [(name, value) for name, value in ours if re.search(rf"\b{name}\b", self.theirs)]
        self.assertGreater(len(known), len(ours) * 2 // 3)
        self.assert_compiles(f'static_assert({name} == {value}, "{name}");' for name, value in known)


class Cublas(Library, unittest.TestCase):
    name, headers, fewest_functions = "cublas", ("cublas_v2.h", "cublasLt.h"), 100


class Cudnn(Library, unittest.TestCase):
    name, headers, fewest_functions = "cudnn", ("cudnn.h",), 6


if __name__ == "__main__":
    unittest.main(verbosity=2)
