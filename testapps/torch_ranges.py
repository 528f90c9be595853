# An upload on a side stream and its use, each inside ranges from torch.cuda.nvtx.
#
# imports torch
# variant with_wait correct same-output
# variant without_wait
#   expect error unsynchronized-kernel/stream-race @upload @normalize "step 2" "prefetch" "preprocess"
import torch
from torch.cuda import nvtx

from support import STALL_CYCLES, print_checksum, run_variant

STEPS = 3
COUNT = 2048


def step(pinned: torch.Tensor, copying: torch.cuda.Stream, *, wait: bool) -> float:
    computing = torch.cuda.current_stream()
    with nvtx.range("prefetch"), torch.cuda.stream(copying):
        torch.cuda._sleep(STALL_CYCLES)
        uploaded = pinned.to("cuda", non_blocking=True)  # @upload
    if wait:
        computing.wait_stream(copying)
    started = nvtx.range_start("preprocess")
    halved = uploaded * 0.5  # @normalize
    nvtx.range_end(started)
    torch.cuda.synchronize()
    return float(halved.sum())


def train(*, forget_last_wait: bool) -> bool:
    copying = torch.cuda.Stream()
    total = 0.0
    for number in range(STEPS):
        pinned = torch.full((COUNT,), 2.0 * number).pin_memory()
        nvtx.range_push(f"step {number}")
        total += step(pinned, copying, wait=not (forget_last_wait and number == STEPS - 1))
        nvtx.range_pop()
    print_checksum(total)
    return total == COUNT * sum(range(STEPS))


if __name__ == "__main__":
    run_variant(
        {
            "with_wait": lambda: train(forget_last_wait=False),
            "without_wait": lambda: train(forget_last_wait=True),
        }
    )
