# Two specializations of a Triton kernel share a name but write opposite arguments. They read one tensor
# from two streams at once, so mistaking either for the other would show a race.
#
# imports torch triton
# variant ordered correct same-output
# variant without_wait
#   expect error unsynchronized-kernel/stream-race @produce @consume
import torch
import triton
import triton.language as tl

from support import STALL_CYCLES, print_checksum, run_variant

COUNT = 4000
BLOCK = 256


# Triton reads annotations as kernel types, so the run-time arguments have none.
@triton.jit
def increment_kernel(left, right, count, leftwards: tl.constexpr, block: tl.constexpr) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
    index = tl.program_id(0) * block + tl.arange(0, block)
    inside = index < count
    if leftwards:
        tl.store(left + index, tl.load(right + index, mask=inside) + 1, mask=inside)
    else:
        tl.store(right + index, tl.load(left + index, mask=inside) + 1, mask=inside)


def increment(left: torch.Tensor, right: torch.Tensor, *, leftwards: bool) -> None:
    increment_kernel[(triton.cdiv(COUNT, BLOCK),)](left, right, COUNT, leftwards, BLOCK)


def process(*, wait: bool) -> bool:
    source, produced, beside, result = (torch.zeros(COUNT, device="cuda") for _ in range(4))
    producing, consuming = torch.cuda.Stream(), torch.cuda.Stream()
    # The first round compiles and loads the kernels, which can synchronize.
    for value, wait_this_round in ((1, True), (40, wait)):
        source.fill_(value)
        torch.cuda.synchronize()
        with torch.cuda.stream(producing):
            torch.cuda._sleep(STALL_CYCLES)
            increment(source, produced, leftwards=False)  # @produce
        with torch.cuda.stream(consuming):
            increment(beside, source, leftwards=True)
            if wait_this_round:
                consuming.wait_stream(producing)
            increment(result, produced, leftwards=True)  # @consume
        torch.cuda.synchronize()
    mean = (result + beside).cpu().mean().item()
    print_checksum(mean)
    return bool(mean == 42 + 41)


if __name__ == "__main__":
    run_variant({"ordered": lambda: process(wait=True), "without_wait": lambda: process(wait=False)})
