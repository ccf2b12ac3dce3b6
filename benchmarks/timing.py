"""How the benchmarks take a time, and print it."""

import statistics
import time
from collections.abc import Callable
from typing import Any

Run = Callable[[], Any]

ROUNDS = 7
ROUND_SECONDS = 0.04
# The threads of the last contender spin for a while before they sleep.
SETTLE_SECONDS = 0.02


def seconds_per_call(
    runs: dict[str, Run], wait: Run = lambda: None, rounds: int = ROUNDS
) -> dict[str, float]:
    """The contenders take turns, so that a noisy moment hits them alike. Each gets its median."""

    def batch(run: Run, count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            run()
        wait()
        return (time.perf_counter() - start) / count

    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            time.sleep(SETTLE_SECONDS)
            count = max(1, int(0.002 / batch(run, 1)))
            end = time.perf_counter() + ROUND_SECONDS
            samples[name].append(batch(run, count))
            while time.perf_counter() < end:
                samples[name].append(batch(run, count))
    return {name: statistics.median(times) for name, times in samples.items()}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
