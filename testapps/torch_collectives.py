# Mistakes with collectives, on real NCCL ranks that share one GPU. A rank that hangs is killed.
#
# imports torch
# variant reductions_differ
#   expect error collective/collective-mismatch first=@maximum @sum "reduction"
# variant receives_first
#   expect error collective/collective-deadlock @receive
# variant opposite_order
#   expect error collective/collective-deadlock @in_group @read_result
# variant stuck_in_loader
#   expect warning collective/stalled-rank first=@read_loss @each_step "rank 1 has not called"
# variant watchdog_aborts
#   environment TORCH_NCCL_ASYNC_ERROR_HANDLING=1 TORCH_NCCL_DUMP_ON_TIMEOUT=0
#   environment TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC=100
#   expect warning collective/stalled-rank @timed
# variant skipped_replay
#   expect warning collective/stalled-rank @captured
# variant input_reused
#   expect error unsynchronized-kernel/stream-race @gather @refill
# variant race_in_graph
#   expect error unsynchronized-kernel/stream-race @captured @read_early
import datetime
import time

import torch
import torch.distributed as dist

from support.ranks import HANG_SECONDS, kill_if_hung, run_job_variant

STUCK_SECONDS = 60


def ones() -> torch.Tensor:
    return torch.ones(1 << 20, device="cuda")


def reductions_differ(rank: int) -> bool:
    value = ones()
    kill_if_hung()
    if rank == 0:
        dist.all_reduce(value)  # @sum
    else:
        dist.all_reduce(value, dist.ReduceOp.MAX)  # @maximum
    return bool((value == dist.get_world_size()).all())


def receives_first(rank: int) -> bool:
    value = ones()
    for sender in range(2):
        (dist.send if rank == sender else dist.recv)(value, 1 - rank)
    kill_if_hung()
    dist.recv(value, 1 - rank)  # @receive
    dist.send(value, 1 - rank)
    return True


def opposite_order(rank: int) -> bool:
    groups, value = [dist.new_group(), dist.new_group()], ones()
    for group in groups:
        dist.all_reduce(value, group=group)
    kill_if_hung()
    for group in reversed(groups) if rank else groups:
        dist.all_reduce(value, group=group)  # @in_group
        value[0].item()  # @read_result
    return True


def stuck_in_loader(rank: int) -> bool:
    value = ones()
    kill_if_hung()
    for step in range(3):
        if (rank, step) == (1, 2):
            time.sleep(STUCK_SECONDS)
        dist.all_reduce(value)  # @each_step
        value[0].item()  # @read_loss
    return True


def watchdog_aborts(rank: int) -> bool:
    group, value = dist.new_group(timeout=datetime.timedelta(seconds=HANG_SECONDS - 1)), ones()
    dist.all_reduce(value, group=group)
    if rank == 1:
        kill_if_hung()
        time.sleep(STUCK_SECONDS)
    dist.all_reduce(value, group=group)  # @timed
    torch.cuda.synchronize()
    return False


def capture(value: torch.Tensor) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    dist.all_reduce(value)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        dist.all_reduce(value)  # @captured
    return graph


def skipped_replay(rank: int) -> bool:
    graph = capture(value := ones())
    graph.replay()
    kill_if_hung()
    if rank == 1:
        time.sleep(STUCK_SECONDS)
    graph.replay()
    return bool(value.isfinite().all())


def input_reused(rank: int) -> bool:
    mine = ones()
    whole = torch.empty(2 * mine.numel(), device="cuda")
    work = dist.all_gather_into_tensor(whole, mine, async_op=True)  # @gather
    mine.fill_(rank)  # @refill
    work.wait()
    return True


def race_in_graph(rank: int) -> bool:
    graph, copy = capture(value := ones()), ones()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.replay()
    copy.copy_(value)  # @read_early
    torch.cuda.synchronize()
    graph.reset()
    return rank >= 0


if __name__ == "__main__":
    bodies = (
        reductions_differ,
        receives_first,
        opposite_order,
        stuck_in_loader,
        watchdog_aborts,
        skipped_replay,
        input_reused,
        race_in_graph,
    )
    run_job_variant({body.__name__: (2, body) for body in bodies})
