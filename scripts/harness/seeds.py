"""First inputs for the fuzz targets, in the forms that tests/fuzz/ describes."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.project import BUILD, CORES, RECORDED_TRACES, ROOT, run

# From trace/format.h.
HEADER_BYTES = 400
RAW_HEADER_BYTES = 4096
CHUNK_BYTES = 65536


def raw_traces() -> Iterator[bytes]:
    run(["make", f"-j{CORES}", "all", "standin"])
    with tempfile.TemporaryDirectory() as folder:
        run([ROOT / "scripts/verdicts", "standin", "--keep", folder], timeout_seconds=1200)
        for path in Path(folder).rglob("*.ctrace"):
            trace = path.read_bytes()
            starts = range(RAW_HEADER_BYTES, len(trace), CHUNK_BYTES)
            pieces = [trace[:RAW_HEADER_BYTES], *(trace[start : start + CHUNK_BYTES] for start in starts)]
            yield b"".join(piece.rstrip(b"\0") for piece in pieces)


def packed_traces() -> Iterator[bytes]:
    for path in RECORDED_TRACES.rglob("*.ctrace"):
        trace = path.read_bytes()
        records = subprocess.check_output(["zstd", "--decompress", "--stdout"], input=trace[HEADER_BYTES:])
        yield trace
        yield trace[:HEADER_BYTES] + records


def listings() -> Iterator[bytes]:
    cubin = (BUILD / "tests/kernels/samples.90.cubin").relative_to(ROOT)
    run(["make", cubin])
    nvdisasm = run([ROOT / "scripts/find-nvdisasm"]).stdout.strip()
    image = (ROOT / cubin).read_bytes()
    sections = run(["readelf", "--wide", "--sections", cubin]).stdout
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder) / "code"
        for offset, size in re.findall(r"\] \.text\.\S+ +PROGBITS +\w+ (\w+) (\w+)", sections):
            code.write_bytes(image[int(offset, 16) :][: int(size, 16)])
            yield re.sub(" +", " ", run([nvdisasm, "-b", "SM90a", code]).stdout).encode()


def suppressions() -> Iterator[bytes]:
    text = (ROOT / "tests/frozen/known.supp").read_bytes()
    yield text
    yield from text.splitlines()
