# In one step of a training loop, a token lies outside the embedding table. The GPU is behind the CPU then, so
# the failed assertion surfaces hundreds of launches later.
#
# imports torch
# variant first_step
#   expect error api-misuse/device-fault first=@embed "only kernel"
# variant late_step
#   expect error api-misuse/device-fault first=@embed
# variant all_markers
#   environment CUDATRACE_MARKERS=all
#   expect error api-misuse/device-fault first=@embed "only kernel"
# variant valid_tokens correct
#   forbid api-misuse/device-fault
import torch
from torch import nn

from support import STALL_CYCLES, run_variant

TOKENS = 1000
WIDTH = 128
STEPS = 12


def train(bad_step: int | None) -> bool:
    table = nn.Embedding(TOKENS, WIDTH).cuda()
    layers = (nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(8))
    model = nn.Sequential(*layers, nn.Linear(WIDTH, TOKENS)).cuda()
    optimizer = torch.optim.SGD([*table.parameters(), *model.parameters()], lr=0.01)
    for step in range(STEPS):
        if step == bad_step:
            torch.cuda._sleep(STALL_CYCLES)
        targets = torch.randint(TOKENS, (256,), device="cuda")
        tokens = targets.roll(1) + (TOKENS if step == bad_step else 0)
        try:
            hidden = table(tokens)  # @embed
            loss = nn.functional.cross_entropy(model(hidden), targets)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            loss.item()
        except RuntimeError:
            return False
    return True


if __name__ == "__main__":
    run_variant(
        {
            "first_step": lambda: train(0),
            "late_step": lambda: train(STEPS - 1),
            "all_markers": lambda: train(STEPS - 1),
            "valid_tokens": lambda: train(None),
        }
    )
