# A loop keeps every step's activations alive, and then asks for more memory than the GPU has.
#
# imports torch
# variant unhandled
#   fails 1
#   expect warning api-misuse/out-of-memory first=@huge @kept "1 TiB" "256 MiB"
# variant handled correct
#   forbid api-misuse/out-of-memory
import torch

from support import run_variant

FLOATS_IN_MIB = 1 << 18


def evaluate(*, handles_failure: bool) -> bool:
    weights = torch.ones(32 * FLOATS_IN_MIB, device="cuda")
    history = [weights * step for step in range(8)]  # @kept
    try:
        result = torch.ones(FLOATS_IN_MIB << 20, device="cuda")  # @huge
    except torch.OutOfMemoryError:
        if not handles_failure:
            raise
        result = torch.ones(FLOATS_IN_MIB, device="cuda")
    return bool(result[0] == history[1][0])


if __name__ == "__main__":
    run_variant(
        {
            "unhandled": lambda: evaluate(handles_failure=False),
            "handled": lambda: evaluate(handles_failure=True),
        }
    )
