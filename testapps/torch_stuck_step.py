# A training step waits for a side stream on which one kernel, among hundreds that are queued, does not end.
# A watchdog then kills the process.
#
# imports torch
# dies SIGKILL
# open @loss
# awaits @stuck ...
# variant new_line
# variant old_line
# variant all_markers
#   environment CUDATRACE_MARKERS=all
import os
import signal
import threading

import torch
from torch import nn

from support import run_variant

# About ten seconds, so that the GPU is never held for long.
STUCK_CYCLES = 20_000_000_000
WATCHDOG_SECONDS = 1.5
WIDTH = 256


def prefetch(side: torch.cuda.Stream, cycles: int) -> torch.Tensor:
    with torch.cuda.stream(side):
        batch = torch.randn(64, WIDTH, device="cuda")
        for _ in range(8):
            batch = batch.tanh() * 2
        if cycles:
            torch.cuda._sleep(cycles)  # @stuck
        for _ in range(8):
            batch = batch.tanh() * 2
    return batch


def train(*, steps: int, usual_cycles: int) -> bool:
    model = nn.Sequential(*(nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(16))).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    side, main = torch.cuda.Stream(), torch.cuda.current_stream()
    torch.cuda._sleep(1)  # loads the kernel, which could otherwise wait for those that run
    for step in range(steps):
        is_last = step == steps - 1
        if is_last:
            threading.Timer(WATCHDOG_SECONDS, os.kill, (os.getpid(), signal.SIGKILL)).start()
        for parameter in model.parameters():
            parameter.data.clamp_(-1, 1)
        batch = prefetch(side, STUCK_CYCLES if is_last else usual_cycles)
        main.wait_stream(side)
        batch.record_stream(main)
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()  # @loss
    return False


if __name__ == "__main__":
    run_variant(
        {
            "new_line": lambda: train(steps=4, usual_cycles=0),
            "old_line": lambda: train(steps=12, usual_cycles=1000),
            "all_markers": lambda: train(steps=12, usual_cycles=1000),
        }
    )
