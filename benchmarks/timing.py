"""How the benchmarks take a time, and print it."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

Run = Callable[[], Any]

ROUNDS = 7
ROUND_SECONDS = 0.04
# The threads of the last contender spin for a while before they sleep.
SETTLE_SECONDS = 0.02


def one_round(run: Run, wait: Run = lambda: None) -> list[float]:
    """The seconds per call, in each of several batches."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            run()
        wait()
        return (time.perf_counter() - start) / count

    time.sleep(SETTLE_SECONDS)
    count = max(1, int(0.002 / batch(1)))
    end = time.perf_counter() + ROUND_SECONDS
    samples = [batch(count)]
    while time.perf_counter() < end:
        samples.append(batch(count))
    return samples


def in_turns(turns: dict[str, Callable[[], list[float]]], rounds: int) -> dict[str, float]:
    """The contenders take turns, so that a noisy moment hits them alike. Each gets its median."""
    samples: dict[str, list[float]] = {name: [] for name in turns}
    for _ in range(rounds):
        for name, turn in turns.items():
            samples[name] += turn()
    return {name: statistics.median(times) for name, times in samples.items()}


def seconds_per_call(
    runs: dict[str, Run], wait: Run = lambda: None, rounds: int = ROUNDS
) -> dict[str, float]:
    return in_turns({name: partial(one_round, run, wait) for name, run in runs.items()}, rounds)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
