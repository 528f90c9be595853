"""Runs a variant as several real NCCL ranks that share one GPU."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping

# Longer than the analyzer's idea of a long wait.
HANG_SECONDS = 8


def rank_environment(rank: int, size: int, store: str) -> dict[str, str]:
    # NCCL refuses two ranks on one GPU of one host, so each claims a host of its own, reached over loopback.
    return {
        **os.environ,
        "RANK": str(rank),
        "LOCAL_RANK": "0",
        "WORLD_SIZE": str(size),
        "RANKS_STORE": store,
        "NCCL_HOSTID": f"host{rank}",
        "NCCL_SOCKET_IFNAME": "lo",
        "NCCL_IB_DISABLE": "1",
        "NCCL_NET_PLUGIN": "none",
        "NCCL_RAS_ENABLE": "0",
        "NCCL_DEBUG_FILE": "/dev/stderr",
    }


def launch(size: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        ranks = [
            subprocess.Popen([sys.executable, *sys.argv], env=rank_environment(rank, size, f"{folder}/store"))
            for rank in range(size)
        ]
        statuses = [rank.wait() for rank in ranks]
    return not any(statuses)


def kill_if_hung() -> None:
    """From here on, a hang ends as it would under a scheduler."""
    import torch

    torch.cuda.synchronize()
    signal.alarm(HANG_SECONDS)


def run_rank(body: Callable[[int], bool]) -> None:
    import torch
    import torch.distributed as dist

    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    signal.alarm(120)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.cuda.set_device(0)
    device = torch.device("cuda", 0) if "RANKS_INIT_EAGERLY" in os.environ else None
    store = f"file://{os.environ['RANKS_STORE']}"
    dist.init_process_group("nccl", store, rank=rank, world_size=size, device_id=device)
    dist.all_reduce(torch.ones(1, device="cuda"))
    is_correct = body(rank)
    torch.cuda.synchronize()
    if not is_correct:
        os._exit(1)
    signal.alarm(60)
    dist.destroy_process_group()


def run_job_variant(variants: Mapping[str, tuple[int, Callable[[int], bool]]]) -> None:
    """Each variant is a number of ranks, and what each of them runs."""
    if len(sys.argv) != 2 or sys.argv[1] not in variants:
        sys.exit(f"usage: {sys.argv[0]} VARIANT, one of: {', '.join(variants)}")
    size, body = variants[sys.argv[1]]
    if "RANKS_STORE" in os.environ:
        run_rank(body)
    else:
        print("result=correct" if launch(size) else "result=wrong")
