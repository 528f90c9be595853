# PyTorch training, fed by a pinned-memory DataLoader with workers through a prefetch stream.
#
# imports torch
# variant prefetch correct same-output
# variant prefetch_without_wait
#   expect error unsynchronized-kernel/stream-race @upload @normalize
# variant compiled correct same-output
#   environment TORCHINDUCTOR_COMPILE_THREADS=1 TORCHINDUCTOR_DETERMINISTIC=1
# variant expandable_segments correct same-output
#   environment PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
# variant async_allocator correct same-output
#   environment PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync
# variant distributed correct same-output
#   environment NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_NET_PLUGIN=none NCCL_RAS_ENABLE=0
#   environment NCCL_DEBUG_FILE=/dev/stderr
# variant profiled correct same-output profiler
import math
import tempfile
from collections.abc import Callable

import torch
import torch.distributed
import torch.utils.data

from support import STALL_CYCLES, print_checksum, run_variant

STEPS = 6
BATCH_SIZE = 32
FEATURES = 64


def new_model() -> torch.nn.Module:
    layers = torch.nn.Linear(FEATURES, FEATURES), torch.nn.ReLU(), torch.nn.Linear(FEATURES, FEATURES)
    return torch.nn.Sequential(*layers).cuda()


def fetch(pinned: torch.Tensor, copying: torch.cuda.Stream, *, wait: bool) -> torch.Tensor:
    computing = torch.cuda.current_stream()
    with torch.cuda.stream(copying):
        if not wait:
            torch.cuda._sleep(STALL_CYCLES)
        uploaded = pinned.to("cuda", non_blocking=True)  # @upload
    if wait:
        computing.wait_stream(copying)
    uploaded.record_stream(computing)
    return uploaded * 0.5  # @normalize


def train(
    model: torch.nn.Module, *, begin_step: Callable[[], None] = lambda: None, forget_last_wait: bool = False
) -> bool:
    samples = torch.utils.data.TensorDataset(torch.randn(STEPS * BATCH_SIZE, FEATURES))
    loader = torch.utils.data.DataLoader(samples, BATCH_SIZE, num_workers=2, pin_memory=True, timeout=60)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
    copying = torch.cuda.Stream()
    for step, (pinned,) in enumerate(loader, 1):
        batch = fetch(pinned, copying, wait=not (forget_last_wait and step == STEPS))
        optimizer.zero_grad()
        begin_step()
        torch.nn.functional.mse_loss(model(batch), batch).backward()
        optimizer.step()
    torch.cuda.synchronize()
    checksum = sum(weights.detach().abs().sum().item() for weights in model.parameters())
    print_checksum(checksum)
    return math.isfinite(checksum)


def train_compiled() -> bool:
    from torch._inductor import config

    # Tuning would bury the graphs under thousands of timed launches.
    config.triton.autotune_pointwise = False
    model = torch.compile(new_model(), mode="reduce-overhead")
    return train(model, begin_step=torch.compiler.cudagraph_mark_step_begin)


def train_distributed() -> bool:
    torch.cuda.set_device(0)
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.init_process_group("nccl", f"file://{folder}/store", world_size=1, rank=0)
        trained = train(torch.nn.parallel.DistributedDataParallel(new_model(), device_ids=[0]))
        torch.distributed.destroy_process_group()
    return trained


def train_profiled() -> bool:
    model = new_model()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        trained = train(model)
    on_device = (event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA)
    return trained and any("elementwise" in event.name for event in on_device)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    run_variant(
        {
            "prefetch": lambda: train(new_model()),
            "prefetch_without_wait": lambda: train(new_model(), forget_last_wait=True),
            "compiled": train_compiled,
            "expandable_segments": lambda: train(new_model()),
            "async_allocator": lambda: train(new_model()),
            "distributed": train_distributed,
            "profiled": train_profiled,
        }
    )
