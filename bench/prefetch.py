"""prefetch.py [STEPS]: a small model whose batches, of 64 different lengths, arrive on a side stream."""

import itertools
import sys
import time

import torch
from torch import nn

model = nn.Sequential(nn.Linear(256, 256), nn.GELU(), nn.Linear(256, 256)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
side, main = torch.cuda.Stream(), torch.cuda.current_stream()
batches = [torch.randn(32 + i, 256).pin_memory() for i in range(64)]
numbers = itertools.count()


def seconds_per_step(steps: int) -> float:
    start = time.perf_counter()
    for step in itertools.islice(numbers, steps):
        with torch.cuda.stream(side):
            x = batches[step % 64].to("cuda", non_blocking=True)
        main.wait_stream(side)
        x.record_stream(main)
        loss = model(x).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            loss.item()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / steps


if __name__ == "__main__":
    print(f"{seconds_per_step(int(sys.argv[1]) if len(sys.argv) > 1 else 3000) * 1e3:.3f} ms/step")
