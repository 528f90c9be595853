"""llm.py train|decode|graph [STEPS]: a 0.5 B parameter bf16 transformer.

train is bound by the GPU and prefetches on a side stream; decode is bound by launches; graph replays
decode's step. Prints the median milliseconds a step.
"""

import statistics
import sys
import time

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS, LAYERS, WORDS = 2048, 16, 8, 32000


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.RMSNorm(WIDTH) for _ in range(2))
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH, bias=False)
        self.up, self.down = (
            nn.Linear(WIDTH, 5 * WIDTH, bias=False),
            nn.Linear(5 * WIDTH // 2, WIDTH, bias=False),
        )

    def forward(self, x: torch.Tensor, past: torch.Tensor | None = None) -> torch.Tensor:
        q, k, v = self.qkv(self.norms[0](x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if past is not None:
            k, v = torch.cat((past, k), 2), torch.cat((past, v), 2)
        x = x + self.out(
            functional.scaled_dot_product_attention(q, k, v, is_causal=past is None)
            .transpose(1, 2)
            .flatten(2)
        )
        gate, value = self.up(self.norms[1](x)).chunk(2, -1)
        return x + self.down(functional.silu(gate) * value)


work = sys.argv[1]
torch.manual_seed(0)
with torch.device("cuda"):
    model = nn.ModuleList(
        [nn.Embedding(WORDS, WIDTH), *(Block() for _ in range(LAYERS)), nn.Linear(WIDTH, WORDS)]
    ).bfloat16()
    past, token = torch.randn(8, HEADS, 256, WIDTH // HEADS).bfloat16(), torch.zeros(8, 1, dtype=torch.long)
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
side, host = torch.cuda.Stream(), torch.randint(WORDS, (4, 2048)).pin_memory()


def logits(tokens: torch.Tensor, past: torch.Tensor | None = None) -> torch.Tensor:
    x = model[0](tokens)
    for block in model[1:-1]:
        x = block(x, past)
    return model[-1](x)


def train() -> None:
    with torch.cuda.stream(side):
        tokens = host.cuda(non_blocking=True)
    torch.cuda.current_stream().wait_stream(side)
    tokens.record_stream(torch.cuda.current_stream())
    functional.cross_entropy(logits(tokens).flatten(0, 1), tokens.flatten()).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()


def decode() -> None:
    with torch.no_grad():
        token.copy_(logits(token, past).argmax(-1))


step = train if work == "train" else decode
for _ in range(2):
    step()
if work == "graph":
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        decode()
    step = graph.replay


def seconds_per_step(steps: int) -> float:
    times = []
    for _ in range(steps):
        torch.cuda.synchronize()
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    print(f"{seconds_per_step(int(sys.argv[2]) if len(sys.argv) > 2 else 20) * 1e3:.3f} ms/step")
