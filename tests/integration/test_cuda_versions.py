"""The hook table and the recorder's own structures, against the headers of later CUDA releases."""

import re
import subprocess
import sys

import pytest
from running import ROOT, run

RUNTIME_WHEELS = ["13.1.80", "13.2.86", "13.3.29", "13.4.92", "13.5.76"]


def headers_of(version):
    folder = ROOT / "build/cuda-headers" / version
    if not folder.exists():
        install = ["-m", "pip", "install", "--no-deps", "--only-binary", ":all:", "--target", folder]
        subprocess.run([sys.executable, *install, f"nvidia-cuda-runtime=={version}"], check=True)
    return folder / "nvidia/cu13/include"


@pytest.mark.parametrize("version", RUNTIME_WHEELS)
def test_the_hook_table_fits(tmp_path, version):
    toolkit = run(tmp_path, ROOT / "scripts/cuda-home").stdout.strip()
    checked = run(
        tmp_path, sys.executable, ROOT / "tests/hook_table.py", headers_of(version), f"{toolkit}/include"
    )
    assert f"CUDA {version[:4]}" in checked.stdout


def test_the_newest_release_is_the_one_that_the_recorder_knows(tmp_path):
    headers = headers_of(RUNTIME_WHEELS[-1])
    run(tmp_path, "cc", "-fsyntax-only", f"-I{ROOT}", f"-I{headers}", ROOT / "tests/newer_abi.c")
    (version,) = re.findall(r"#define CUDA_VERSION (\d+)", (headers / "cuda.h").read_text())
    assert f"#define NEWEST_KNOWN_CUDA {version}\n" in (ROOT / "preload/hooks/table.h").read_text()
