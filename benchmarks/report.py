"""Timing and printing that all benchmarks share. The output is a Markdown table."""

import sys
import time
from collections.abc import Callable, Mapping

# Tiny sizes that only show that the benchmark still runs.
QUICK = "--quick" in sys.argv


def interleaved(
    candidates: Mapping[str, Callable[[], object]],
    rounds: int = 5,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """The best milliseconds of each, taking turns, after a warm-up.

    Noise only ever adds time, and a render's noise is as large as what an outline adds to it.
    """
    times: dict[str, list[float]] = {name: [] for name in candidates}
    for _ in range(1 + (1 if QUICK else rounds)):
        for name, run in candidates.items():
            start = clock()
            run()
            times[name].append((clock() - start) * 1000)
    return {name: min(taken[1:]) for name, taken in times.items()}


def table(title: str) -> None:
    print(f"\n### {title}\n\n| Work | Ours | Peer | Peer / ours | Target |\n|---|---|---|---|---|")


def row(
    work: str,
    ours: float,
    peer: tuple[str, float] | None = None,
    target: str = "",
    unit: str = "ms",
) -> None:
    """One figure, and beside it the name and figure of its peer from the same run."""

    def amount(value: float) -> str:
        return f"{value:.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"

    beside = f"{amount(peer[1])}, {peer[0]}" if peer else ""
    ratio = f"{peer[1] / ours:.2f}x" if peer and ours > 0 else ""
    print(f"| {work} | {amount(ours)} | {beside} | {ratio} | {target} |", flush=True)
