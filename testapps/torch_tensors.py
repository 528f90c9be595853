# Tensors that two streams share: products, gathers, and blocks that the caching allocator takes back.
#
# imports torch
# variant linear_with_wait correct
# variant linear_without_wait
#   expect error unsynchronized-kernel/stream-race @upload @linear "a tensor of 512 KiB" "operand"
# variant linear_on_halves correct
# variant replayed_linear_without_wait
#   expect error unsynchronized-kernel/stream-race @upload @linear "operand"
# variant gather_without_wait
#   expect error unsynchronized-kernel/stream-race @refill_table @gather "a tensor of 12000 bytes"
# variant freed_under_side_stream
#   expect warning lifetime/tensor-freed-in-use @side_use "record_stream"
# variant freed_in_expandable_segment
#   environment PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
#   expect warning lifetime/tensor-freed-in-use @side_use
# variant freed_after_own_event
#   expect warning lifetime/tensor-freed-in-use @side_use
# variant block_reused
#   expect error unsynchronized-kernel/stream-race @side_use @next_tensor "gave its block to a new tensor"
# variant freed_with_record_stream correct
# variant record_stream_in_expandable_segment correct
#   environment PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
# variant freed_after_wait correct
from collections.abc import Callable

import torch
from torch.nn import functional

from support import STALL_CYCLES, run_variant

ROWS, WIDTH = 256, 1024
COUNT = 1 << 20


def ones(*shape: int) -> torch.Tensor:
    return torch.ones(*shape, device="cuda", dtype=torch.bfloat16)


def linear(*, waits: bool, replays: bool = False) -> bool:
    side, main = torch.cuda.Stream(), torch.cuda.current_stream()
    batch, fresh, weight = ones(ROWS, WIDTH) * 0, ones(ROWS, WIDTH), ones(WIDTH, WIDTH)

    def apply() -> torch.Tensor:
        return functional.linear(batch, weight)  # @linear

    result, graph = apply(), torch.cuda.CUDAGraph()
    if replays:
        with torch.cuda.graph(graph):
            result = apply()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(STALL_CYCLES)
        batch.copy_(fresh)  # @upload
    if waits:
        main.wait_stream(side)
    if replays:
        graph.replay()
    else:
        result = apply()
    torch.cuda.synchronize()
    return bool((result == WIDTH).all())


def linear_on_halves() -> bool:
    batch, weight, result = ones(ROWS, WIDTH), ones(WIDTH, WIDTH // 2), ones(ROWS, WIDTH)
    torch.cuda.synchronize()
    for half in result.chunk(2, dim=1):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.mm(batch, weight, out=half)
    torch.cuda.synchronize()
    return bool((result == WIDTH).all())


def gather_without_wait() -> bool:
    table, fresh = torch.zeros(3000, device="cuda"), torch.ones(3000, device="cuda")
    rows = torch.randperm(3000, device="cuda")
    table.gather(0, rows)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(STALL_CYCLES)
        table.copy_(fresh)  # @refill_table
    result = table.gather(0, rows)  # @gather
    torch.cuda.synchronize()
    return bool((result == 1).all())


def free(before: Callable[[torch.Tensor, torch.cuda.Stream], object], next_count: int = 16) -> bool:
    side = torch.cuda.Stream()
    source = torch.ones(COUNT, device="cuda")
    result = source + 1
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(STALL_CYCLES)
        torch.add(source, 1, out=result)  # @side_use
    before(source, side)
    del source
    torch.full((next_count,), 9.0, device="cuda")  # @next_tensor
    torch.cuda.synchronize()
    return bool((result == 2).all())


def do_nothing(_tensor: torch.Tensor, _stream: torch.cuda.Stream) -> None:
    pass


if __name__ == "__main__":
    run_variant(
        {
            "linear_with_wait": lambda: linear(waits=True),
            "linear_without_wait": lambda: linear(waits=False),
            "linear_on_halves": linear_on_halves,
            "replayed_linear_without_wait": lambda: linear(waits=False, replays=True),
            "gather_without_wait": gather_without_wait,
            "freed_under_side_stream": lambda: free(do_nothing),
            "freed_in_expandable_segment": lambda: free(do_nothing),
            "freed_after_own_event": lambda: free(lambda _, side: side.record_event()),
            "block_reused": lambda: free(do_nothing, COUNT),
            "freed_with_record_stream": lambda: free(torch.Tensor.record_stream),
            "record_stream_in_expandable_segment": lambda: free(torch.Tensor.record_stream),
            "freed_after_wait": lambda: free(lambda _, side: torch.cuda.current_stream().wait_stream(side)),
        }
    )
