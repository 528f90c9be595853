# CuPy passes a signal along three streams, the last of which transforms it with cuFFT.
#
# imports cupy
# variant ordered correct same-output
# variant without_wait
#   expect error unsynchronized-kernel/stream-race @amplify @shift
import math

import cupy
import numpy as np

from support import STALL_CYCLES, print_checksum, run_variant

SAMPLES = 4096
STALL_SOURCE = """
extern "C" __global__ void stall(long long cycles)
{
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}
"""


class Pipeline:
    def __init__(self) -> None:
        self.stall = cupy.RawKernel(STALL_SOURCE, "stall")
        self.streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(3)]
        self.signal = cupy.arange(SAMPLES, dtype=cupy.float32)
        self.amplified = cupy.empty_like(self.signal)
        self.shifted = cupy.empty_like(self.signal)
        cupy.cuda.runtime.deviceSynchronize()

    def mean_of_output(self, gain: float, *, wait: bool) -> float:
        amplifying, shifting, transforming = self.streams
        with amplifying:
            self.stall((1,), (1,), (np.int64(STALL_CYCLES),))
            cupy.multiply(self.signal, gain, out=self.amplified)  # @amplify
        if wait:
            shifting.wait_event(amplifying.record())
        with shifting:
            cupy.add(self.amplified, 1.0, out=self.shifted)  # @shift
        transforming.wait_event(shifting.record())
        with transforming:
            spectrum = cupy.fft.rfft(self.shifted).get()
        cupy.cuda.runtime.deviceSynchronize()
        return float(spectrum[0].real) / SAMPLES


def process(*, wait: bool) -> bool:
    pipeline = Pipeline()
    # The first round compiles and loads the kernels, which can synchronize.
    pipeline.mean_of_output(1.0, wait=True)
    mean = pipeline.mean_of_output(2.0, wait=wait)
    print_checksum(mean)
    return math.isclose(mean, SAMPLES, rel_tol=1e-4)


if __name__ == "__main__":
    run_variant({"ordered": lambda: process(wait=True), "without_wait": lambda: process(wait=False)})
