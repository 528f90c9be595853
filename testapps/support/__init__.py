"""What every Python test program needs: the choice of variant, and output that runs can be compared by."""

import sys
from collections.abc import Callable, Mapping

# About 50 ms, so that the work behind a stall is really still in flight.
STALL_CYCLES = 100_000_000


def print_checksum(value: float) -> None:
    # Few digits, because a library may pick another algorithm in another run.
    print(f"checksum={value:.4g}")


def run_variant(variants: Mapping[str, Callable[[], bool]]) -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in variants:
        sys.exit(f"usage: {sys.argv[0]} VARIANT, one of: {', '.join(variants)}")
    print("result=correct" if variants[sys.argv[1]]() else "result=wrong")
