"""The tarball and the wheel work under a real glibc 2.28, from scripts/install-conda."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from running import BUILD, PROGRAM, ROOT, run

CONDA = ROOT / ".toolkit/conda"
GLIBC = CONDA / "glibc/x86_64-conda-linux-gnu/sysroot/lib64"
STUBS = BUILD / "glibc-2.28"
# conda-forge builds it for an older glibc still.
PYTHON = CONDA / "python3.14/bin/python3.14"
LOADER = GLIBC / "ld-2.28.so"

pytestmark = pytest.mark.skipif(not LOADER.exists(), reason="needs micromamba, for scripts/install-conda")


def exports(library):
    rows = run(ROOT, "objdump", "-T", library).stdout
    return set(re.findall(r"^(?!.*\*UND\*).* \(?(GLIBC_[\d.]+)\)? +(\w+)$", rows, re.MULTILINE))


@pytest.mark.parametrize("name", ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"])
def test_all_that_can_be_linked_to_is_in_the_real_library(name):
    offered = exports(STUBS / Path(name).stem)
    assert offered
    assert offered - exports(GLIBC / name) == set()


def test_a_newer_function_does_not_link(tmp_path):
    (tmp_path / "new.c").write_text("void closefrom(int); int main(void) { closefrom(3); }")
    assert "closefrom" in run(tmp_path, "cc", "new.c", f"-L{STUBS}", "-lnewer", status=1).stderr


def from_tarball(dist, prefix):
    run(prefix, "tar", "-xf", *dist.glob("*.tar.gz"), "--strip-components=1")


def from_wheel(dist, prefix):
    run(prefix, sys.executable, "-m", "pip", "install", "--no-deps", "--target=.", *dist.glob("*.whl"))


@pytest.mark.parametrize("unpack", [from_tarball, from_wheel])
@pytest.mark.parametrize("mode", [[], ["--exact"]])
def test_it_records_and_analyzes(dist, tmp_path, unpack, mode):
    prefix = tmp_path / "prefix"
    prefix.mkdir()
    unpack(dist, prefix)
    program = prefix / "bin/cudatrace"
    patchelf = Path(sys.executable).with_name("patchelf")
    run(tmp_path, patchelf, "--set-interpreter", LOADER, "--force-rpath", "--set-rpath", GLIBC, program)
    shutil.copy(BUILD / "standin/libcuda.so.1", tmp_path)

    traced = [LOADER, "--library-path", os.pathsep.join(map(str, [GLIBC, tmp_path])), PYTHON, PROGRAM[1]]
    loading = {"LD_BIND_NOW": "1", "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    done = run(tmp_path, program, "run", *mode, "--", *traced, status=1, **loading)
    loaded = "".join(log.read_text() for log in tmp_path.glob("loaded.*"))
    assert "[double-free]" in done.stderr
    assert "free_twice  " in done.stderr
    assert set(re.findall(r"calling init: (.*)/libc\.so\.6", loaded)) == {str(GLIBC)}
