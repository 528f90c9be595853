"""`make install`, the tarball and the .deb each do the main job outside the checkout."""

import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from running import CUDATRACE, PROGRAM, ROOT, make, run


def files_in(folder):
    return {path for path in folder.rglob("*") if not path.is_dir()}


def assert_finds_the_bug(prefix, folder):
    report = run(folder, prefix / "bin/cudatrace", "run", "--", *PROGRAM, status=1).stderr
    assert "[double-free]" in report
    doctor = run(folder, prefix / "bin/cudatrace", "doctor").stdout
    assert str(prefix.resolve() / "lib/libcudatrace.so") in doctor


@pytest.fixture
def unpacked(dist, tmp_path):
    (tarball,) = dist.glob("*.tar.gz")
    folder = tmp_path / "moved here"
    folder.mkdir()
    subprocess.run(["tar", "-xf", tarball, "--strip-components=1", "-C", folder], check=True)
    return folder


def test_install_then_uninstall(tmp_path):
    where = [f"DESTDIR={tmp_path}/stage", "PREFIX=/opt/cuda trace"]
    prefix = tmp_path / "stage/opt/cuda trace"
    make("install", *where)
    assert_finds_the_bug(prefix, tmp_path)
    (prefix / "bin/neighbour").touch()
    make("uninstall", *where)
    assert files_in(tmp_path / "stage") == {prefix / "bin/neighbour"}


def test_the_tarball_runs_anywhere_and_needs_only_libc(unpacked, tmp_path):
    assert_finds_the_bug(unpacked, tmp_path)
    for binary in ("bin/cudatrace", "lib/libcudatrace.so"):
        needed = re.findall(r"NEEDED +(\S+?)\.so", run(unpacked, "objdump", "-p", binary).stdout)
        assert "libc" in needed
        assert set(needed) <= {"libc", "libm", "libdl", "libpthread", "libgcc_s", "ld-linux-x86-64"}


def test_the_tarballs_notice_relinks_the_analyzer(unpacked, tmp_path):
    notices = unpacked / "share/doc/cudatrace/third-party"
    (command,) = re.findall(r"^ +(cc .*)$", (notices / "NOTICE").read_text(), re.MULTILINE)
    (unpacked / "bin/cudatrace").unlink()
    run(notices, *shlex.split(command))
    assert_finds_the_bug(unpacked, tmp_path)
    assert {"LGPL-2.1", "LGPL-3"} <= {path.name for path in notices.iterdir()}


def test_the_only_binaries_are_our_own(unpacked):
    binaries = {path.name for path in files_in(unpacked) if path.read_bytes().startswith(b"\x7fELF")}
    assert binaries == {"cudatrace", "libcudatrace.so", "cudatrace.o"}
    assert not [path for path in files_in(unpacked) if path.suffix in (".h", ".a")]


def test_the_deb(dist, tmp_path):
    (deb,) = dist.glob("*.deb")
    assert "libglib2.0" in run(tmp_path, "dpkg-deb", "--field", deb, "Depends").stdout
    run(tmp_path, "dpkg-deb", "--extract", deb, "root")
    assert_finds_the_bug(tmp_path / "root/usr", tmp_path)


def test_the_man_page_has_every_option(unpacked):
    shown = run(unpacked, "man", "--warnings", "-l", "share/man/man1/cudatrace.1", MANWIDTH="200")
    assert shown.stderr == ""
    for command in re.findall(r"^  (\w+) ", run(unpacked, CUDATRACE, "help").stdout, re.MULTILINE):
        for option in re.findall(r"--[a-z][-a-z]+", run(unpacked, CUDATRACE, "help", command).stdout):
            assert option in shown.stdout
    assert "CUDATRACE_MAX_SIZE" in shown.stdout
    assert "stream-race" in shown.stdout


def completions(folder, line):
    words = [str(CUDATRACE), *re.split(r" |(=)", line)]
    words = [word for word in words if word is not None]
    script = f"""
        . /usr/share/bash-completion/bash_completion && . "{ROOT}/packaging/completion.bash"
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1} COMP_LINE="{CUDATRACE} {line}"
        COMP_POINT=${{#COMP_LINE}}
        _cudatrace "{CUDATRACE}"
        printf '%s\\n' "${{COMPREPLY[@]}}" """
    return set(run(folder, "bash", "-c", script).stdout.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("d", {"doctor", "dump"}),
        ("help ti", {"timeline"}),
        ("re", {"recorder"}),
        ("recorder ap", set()),
        ("run --no-", {"--no-cupti", "--no-guards", "--no-source"}),
        ("dump --st", {"--stacks", "--stream"}),
        ("dump --format j", {"jsonl"}),
        ("run --format j", {"json", "junit"}),
        ("run --show=n", {"notes"}),
        ("analyze --fail-on double", {"double-free"}),
        ("explain cross", {"cross-thread"}),
        ("analyze --no-source ap", {"app.ctrace"}),
        ("analyze --baseline ap", {"app.ctrace", "app.json"}),
        ("run --exact -j 2 -- mpiru", {"mpirun"}),
        ("run --show=notes mpiru", {"mpirun"}),
    ],
)
def test_completion(tmp_path, line, expected):
    (tmp_path / "app.ctrace").touch()
    (tmp_path / "app.json").touch()
    assert {word for word in completions(tmp_path, line) if not word.startswith("mpirun.")} == expected


def test_the_hook_table_fits_cuda_12(tmp_path):
    wheels = Path(sysconfig.get_path("purelib")) / "nvidia"
    headers = [wheels / "cuda_runtime/include", wheels / "cuda_nvcc/include"]
    assert "CUDA 12.9" in run(tmp_path, sys.executable, ROOT / "tests/hook_table.py", *headers).stdout
