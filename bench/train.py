"""A launch-bound training loop: prints milliseconds per step.

argv[1] is the step count; any further argument also profiles one step.
"""

import sys
import time

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Conv1d(32, 32, 3, padding=1),
    torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True),
    torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True),
).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 32, 128, device="cuda")


def train(steps: int) -> None:
    for _ in range(steps):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.cuda.synchronize()


def seconds_per_step(steps: int) -> float:
    start = time.perf_counter()
    train(steps)
    return (time.perf_counter() - start) / steps


train(3)
if __name__ == "__main__":
    best = min(seconds_per_step(int(sys.argv[1])) for _ in range(3))
    print(f"{best * 1e3:.2f} ms/step")
    if len(sys.argv) > 2:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            train(1)
        kernels = sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events())
        print("profiler kernels", kernels)
