# Correct distributed training, on real NCCL ranks that share one GPU.
#
# imports torch
# tags correct
# variant ddp
# variant fsdp2
# variant pipeline
# variant every_collective
# variant captured
# variant non_blocking
#   environment TORCH_NCCL_USE_COMM_NONBLOCKING=1 RANKS_INIT_EAGERLY=1
import torch
import torch.distributed as dist

from support.ranks import run_job_variant

STEPS = 4
FEATURES = 256
MICROBATCHES = 4


def new_model() -> torch.nn.Sequential:
    return torch.nn.Sequential(*(torch.nn.Linear(FEATURES, FEATURES) for _ in range(3))).cuda()


def train(model: torch.nn.Module, rank: int) -> None:
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(STEPS):
        batch = torch.randn(32, FEATURES, device="cuda") + rank
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()


def is_equal_on_all_ranks(tensor: torch.Tensor) -> bool:
    everyones = [torch.empty_like(tensor) for _ in range(dist.get_world_size())]
    dist.all_gather(everyones, tensor)
    return all(torch.equal(tensor, each) for each in everyones)


def ddp(rank: int) -> bool:
    model = torch.nn.parallel.DistributedDataParallel(new_model(), device_ids=[0], bucket_cap_mb=0.2)
    train(model, rank)
    return is_equal_on_all_ranks(next(model.parameters()).detach())


def fsdp2(rank: int) -> bool:
    from torch.distributed.fsdp import fully_shard

    model = new_model()
    for layer in model:
        fully_shard(layer)
    fully_shard(model)
    train(model, rank)
    with torch.no_grad():
        return is_equal_on_all_ranks(model(torch.ones(1, FEATURES, device="cuda")))


def exchange(outgoing: torch.Tensor | None, target: int, source: int | None) -> torch.Tensor:
    incoming = torch.empty(8, FEATURES, device="cuda")
    operations = [] if outgoing is None else [dist.P2POp(dist.isend, outgoing, target)]
    if source is not None:
        operations.append(dist.P2POp(dist.irecv, incoming, source))
    for request in dist.batch_isend_irecv(operations) if operations else []:
        request.wait()
    return incoming


def pipeline(rank: int) -> bool:
    stage, is_first, is_last = new_model(), rank == 0, rank == dist.get_world_size() - 1
    passes, outgoing = [], None
    for _ in range(MICROBATCHES):
        received = exchange(outgoing, rank + 1, None if is_first else rank - 1)
        entering = (torch.ones_like(received) if is_first else received).requires_grad_()
        passes.append((entering, stage(entering)))
        outgoing = None if is_last else passes[-1][1].detach()
    exchange(outgoing, rank + 1, None)
    outgoing = None
    for entering, leaving in passes:
        received = exchange(outgoing, rank - 1, None if is_last else rank + 1)
        leaving.backward(torch.ones_like(leaving) if is_last else received)
        outgoing = None if is_first else entering.grad
    exchange(outgoing, rank - 1, None)
    return all(each.grad is not None and bool(each.grad.isfinite().all()) for each in stage.parameters())


def every_collective(rank: int, *, is_blocking: bool = True) -> bool:
    size = dist.get_world_size()
    mine, whole = torch.full((64,), float(rank), device="cuda"), torch.empty(64 * size, device="cuda")
    dist.all_gather_into_tensor(whole, mine)
    dist.reduce_scatter_tensor(mine, whole)
    if is_blocking:  # PyTorch 2.11 takes this call's "in progress" for a failure
        dist.all_to_all_single(torch.empty_like(whole), whole)
    dist.gather(mine, list(whole.chunk(size)) if rank == 1 else None, dst=1)
    dist.scatter(mine, list(whole.chunk(size)) if rank == 1 else None, src=1)
    dist.reduce(mine, 0, dist.ReduceOp.MAX)
    dist.broadcast(mine, 0)
    dist.all_reduce(mine, group=dist.new_group())
    if rank == 0:
        dist.send(mine, 1)
    elif rank == 1:
        dist.recv(mine, 0)
    dist.barrier()
    return is_equal_on_all_ranks(mine)


def captured(rank: int) -> bool:
    """Rank 0 replays a graph where the other rank makes the same calls itself."""
    value = torch.ones(1024, device="cuda")

    def step() -> None:
        dist.all_reduce(value)
        dist.all_reduce(value)
        value.div_(4)
        dist.broadcast(value[:256], 0)

    step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    for count in range(STEPS):
        (graph.replay if rank == 0 or count % 2 else step)()
    is_correct = bool((value == 1).all())
    graph.reset()
    return is_correct


if __name__ == "__main__":
    run_job_variant(
        {
            "ddp": (2, ddp),
            "fsdp2": (2, fsdp2),
            "pipeline": (3, pipeline),
            "every_collective": (2, every_collective),
            "captured": (2, captured),
            "non_blocking": (2, lambda rank: every_collective(rank, is_blocking=False) and ddp(rank)),
        }
    )
