#!/usr/bin/env python3
"""usage: tests/hook_table.py [INCLUDE_DIR...]

Compares the hook table with the toolkit's headers, or with those in the given folders.
"""

import fnmatch
import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MUST_BE_KNOWN = re.compile(
    r"\b(CUstream|CUevent|CUdeviceptr\w*|CUgraphExec|CUlaunchConfig|CUDA_MEMCPY\w+|CUDA_LAUNCH_PARAMS\w*)\b"
)
WIDE = re.compile(r"\*|size_t|long|64_t|CUdeviceptr|CUmemLocation|Handle\b|CUhostFn|Callback|Desc\b")
HANDLE = re.compile(
    r"\bCU(context|stream|event|module|library|function|kernel|array|graph|graphNode|graphExec"
    r"|greenCtx|memoryPool|graphicsResource|externalMemory)\b"
)
FIRST_ROLE_OF_32_BITS = "INTEGER"


def header_folders():
    toolkit = subprocess.check_output([ROOT / "scripts/cuda-home"], text=True).strip()
    return sys.argv[1:] or [f"{toolkit}/include"]


def preprocess(source, *flags):
    folders = [*header_folders(), ROOT]
    command = ["cc", "-E", "-P", *(f"-I{folder}" for folder in folders), *flags, "-"]
    return " ".join(subprocess.check_output(command, input=source, text=True).split())


def driver_entry_points():
    """Every version and stream form, with its parameters."""
    text = preprocess("#include <cuda.h>", "-D__CUDA_API_VERSION_INTERNAL")
    text += preprocess("#include <cuda.h>", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
    declarations = re.findall(r"CUresult (cu\w+) ?\((.*?)\);", text)
    return {name: [p for p in parameters.split(",") if p != "void"] for name, parameters in declarations}


def runtime_entry_points():
    text = preprocess("#include <cuda_runtime_api.h>")
    text += preprocess("#include <cuda_runtime_api.h>", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
    # A dim3 by value takes two words.
    text = re.sub(r"dim3 \w+,", "long xy, int z,", text)
    declarations = re.findall(r"cudaError_t (cuda\w+) ?\(([^{;]*)\);", text)
    return {name: [p for p in parameters.split(",") if p != "void"] for name, parameters in declarations}


def rows_of(layer):
    source = (
        "#define HOOK(symbol, layer, since, watch, per_thread, encoder, ...) <symbol layer __VA_ARGS__>\n"
    )
    text = preprocess(source + '#include "preload/hooks/calls.def"')
    rows = re.findall(rf"< ?(\w+) {layer} (.*?) ?>", text)
    return {name: [r for r in roles.split(", ") if r != "NO_MORE_ARGUMENTS"] for name, roles in rows}


def narrow_roles():
    roles = re.search(r"enum role \{(.*?)\};", preprocess('#include "preload/cuda/call.h"'))[1]
    return set(re.findall(r"\w+", roles[roles.index(FIRST_ROLE_OF_32_BITS) :]))


def ignored_patterns():
    """Each pattern, with the reason that heads its paragraph."""
    patterns = {}
    for paragraph in (ROOT / "preload/hooks/ignored.txt").read_text().split("\n\n")[1:]:
        lines = paragraph.splitlines()
        reason = " ".join(line for line in lines if line.startswith("#"))
        patterns |= dict.fromkeys(" ".join(x for x in lines if not x.startswith("#")).split(), reason)
    return patterns


class HookTable(unittest.TestCase):
    entry_points = driver_entry_points()
    rows = rows_of("LAYER_DRIVER")
    ignored = ignored_patterns()

    def test_headers_and_table_were_read(self):
        self.assertEqual(len(self.entry_points["cuLaunchKernel_ptsz"]), 11)
        self.assertEqual(self.rows["cuMemAlloc_v2"], ["OUT", "BYTES"])

    def test_every_entry_point_that_matters_is_hooked_or_ignored(self):
        unknown = [
            name
            for name, parameters in self.entry_points.items()
            if MUST_BE_KNOWN.search(",".join(parameters))
            and name not in self.rows
            and not any(fnmatch.fnmatchcase(name, pattern) for pattern in self.ignored)
        ]
        self.assertEqual(unknown, [])

    def test_every_way_to_create_a_context_is_hooked(self):
        headers = [header for folder in header_folders() for header in Path(folder).glob("cuda*Typedefs.h")]
        text = "".join(header.read_text() for header in headers)
        ways = set(re.findall(r"\*PFN_(cu\w*CtxCreate)_v(\d+)\)", text))
        table = (ROOT / "preload/hooks/calls.def").read_text()
        self.assertIn(("cuGLCtxCreate", "3020"), ways)
        self.assertEqual(ways - set(re.findall(r"DRIVER\((cu\w*CtxCreate)(?:_v\d)?, (\d+)", table)), set())

    def test_whatever_is_ignored_has_a_reason_and_no_hook(self):
        for pattern, reason in self.ignored.items():
            self.assertTrue(reason, pattern)
            self.assertEqual(fnmatch.filter(self.rows, pattern), [])

    def test_rows_have_the_arguments_of_their_entry_points(self):
        narrow = narrow_roles()
        for name, roles in self.rows.items():
            parameters = self.entry_points.get(name)
            # Older toolkits lack newer rows, and a handle by value takes more words than one.
            if parameters is None or re.search(r"CUipc\w+Handle \w", ",".join(parameters)):
                continue
            with self.subTest(name):
                expected = [not (WIDE.search(p) or HANDLE.search(p)) for p in parameters]
                self.assertEqual([role in narrow for role in roles], expected)
                self.assertEqual(
                    [role == "STREAM" for role in roles],
                    [bool(re.search(r"CUstream \w", p)) for p in parameters],
                )

    def test_runtime_rows_have_the_arguments_of_their_entry_points(self):
        entry_points = runtime_entry_points()
        for name, roles in rows_of("LAYER_RUNTIME").items():
            # Only nvcc's own stubs call these two, and they have their public twins' arguments.
            parameters = entry_points[name.removeprefix("__")]
            with self.subTest(name):
                self.assertEqual(
                    [role == "STREAM" for role in roles],
                    [bool(re.search(r"cudaStream_t \w", p)) for p in parameters],
                )


if __name__ == "__main__":
    version = int(preprocess("#include <cuda.h>\nCUDA_VERSION").split()[-1])
    print(f"CUDA {version // 1000}.{version % 1000 // 10}")
    result = unittest.main(argv=sys.argv[:1], exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"{max(result.testsRun - failed, 0)} passed, {failed} failed")
    sys.exit(bool(failed))
