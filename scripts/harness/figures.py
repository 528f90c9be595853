"""Turns a benchmark's timings into medians and ratios."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# A mode's timings: for each of its processes, one for each round.
Series = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Ratio:
    value: float
    standard_error: float | None  # None from a single pair of processes

    def __str__(self) -> str:
        return f"{self.value:.3f}" + ("" if self.standard_error is None else f" ± {self.standard_error:.3f}")


def paired_ratio(measured: Series, native: Series) -> Ratio:
    """Compares neighbours in time, which met the same host. Processes differ, so they give the error."""
    by_pair = [
        statistics.median(own / other for own, other in zip(*pair, strict=True))
        for pair in zip(measured, native, strict=False)
    ]
    error = statistics.stdev(by_pair) / math.sqrt(len(by_pair)) if by_pair[1:] else None
    return Ratio(statistics.fmean(by_pair), error)


def ratio_of_sums(measured: Series, native: Series) -> float:
    """Noisier, but it shows a cost that falls on few turns."""
    return sum(map(sum, measured)) / sum(map(sum, native[: len(measured)]))


def print_figures(name: str, timings: Mapping[str, Series]) -> None:
    """Ratios are to the first row."""
    native = next(iter(timings.values()))
    print(f"{name:34}{'median ns':>16}{'quartiles':>34}{'runs':>6}  {'ratio':16}of sums")
    for mode, series in timings.items():
        values = [value for process in series for value in process]
        low, median, high = statistics.quantiles(values, method="inclusive") if values[1:] else values * 3
        spread = f"{low:,.0f} - {high:,.0f}"
        ratios = f"  {paired_ratio(series, native)!s:16}{ratio_of_sums(series, native):.3f}"
        print(
            f"  {mode:32}{median:16,.0f}{spread:>34}{len(values):6}{'' if series is native else ratios}",
            flush=True,
        )
