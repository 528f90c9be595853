"""Compiles CUDA programs for this machine's GPU or for the stand-in, reusing what is up to date."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from harness.project import ROOT, STAND_IN, UnavailableError, run

# The libraries that a toolkit made by scripts/setup lacks, and the header that shows each.
OPTIONAL_LIBRARIES = {"-lcublas": "cublas_v2.h"}


@cache
def toolkit() -> Path:
    return Path(run([ROOT / "scripts/cuda-home"]).stdout.strip())


def gpu_flags(flags: Sequence[str] = ()) -> list[str]:
    return ["-arch=native", "-Xlinker", f"-rpath={toolkit() / 'lib64'}", *flags]


def stand_in_flags(flags: Sequence[str] = ()) -> list[str]:
    runtime = [] if "-cudart" in flags else ["-cudart", "shared"]
    if "static" in flags:
        runtime.append(f"-L{STAND_IN}")
    return ["-arch=sm_90", "--no-compress", *runtime, *flags]


def resolve_libraries(flags: Sequence[str]) -> list[str]:
    for flag, header in OPTIONAL_LIBRARIES.items():
        if flag in flags and not (toolkit() / "include" / header).exists():
            raise UnavailableError(f"the toolkit has no {header}")
    if "-lcuda" not in flags or (toolkit() / "lib64/stubs/libcuda.so").exists():
        return list(flags)
    # By path, because -L would also put the stand-in's runtime ahead of the real one.
    stand_in_driver = STAND_IN / "libcuda.so.1"
    driver = str(stand_in_driver) if stand_in_driver.exists() else "-l:libcuda.so.1"
    return [*(flag for flag in flags if flag != "-lcuda"), "-Xlinker", f"--no-as-needed,{driver}"]


def fingerprint(command: Sequence[str], source: Path) -> str:
    digest = hashlib.sha256("\0".join(command).encode())
    headers = [path for folder in ("kernels", "testapps") for path in (ROOT / folder).glob("*.*h")]
    archives = STAND_IN.glob("*.a") if f"-L{STAND_IN}" in command else ()
    for path in [source, *sorted(headers), *archives]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def compile_program(source: Path, flags: Sequence[str], output: Path) -> Path:
    # Debug information names no folder of this machine, since it ends up in committed traces.
    prefixes = {toolkit().resolve(): "cuda", toolkit(): "cuda", ROOT: "."}
    host_flags = ["-pthread", *(f"-ffile-prefix-map={old}={new}" for old, new in prefixes.items())]
    command = [str(toolkit() / "bin/nvcc"), "-std=c++17", "-g", "-I.", "-Xcompiler", ",".join(host_flags)]
    command += [*resolve_libraries(flags), str(source.relative_to(ROOT)), "-o", str(output)]

    stamp = output.with_name(f"{output.name}.stamp")
    wanted = fingerprint(command, source)
    if not (output.exists() and stamp.exists() and stamp.read_text() == wanted):
        output.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        run(command)
        stamp.write_text(wanted)
    return output
