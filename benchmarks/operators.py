"""Times the most used operators beside PyTorch eager, and prints a Markdown table.

usage: python benchmarks/operators.py [--growth] [--sizes N ...] [NAME ...]

A ratio is PyTorch's time over Porcini's. "Backward" is the forward and the backward pass together.
"""

import os

# PyTorch reads this as it loads. It gives PyTorch the huge pages that Porcini and NumPy use.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

import argparse
import functools
import multiprocessing
import resource
import statistics
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from operator_cases import Case, cases
from timing import Run, print_row, seconds_per_call

from mindspore import Tensor, context, ops

ROUNDS = 2
LEAST_MEAN, LEAST_RATIO = 1.3, 1 / 1.5
# At ten times the size. Time grows faster than that as data leaves the caches; a square gives 100.
MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 40, 15
RANDOM = ("Dropout",)


def as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple | list) else (result,)


def arrays_of(case: Case) -> list[Any]:
    return [x for each in case.arguments for x in as_tuple(each) if isinstance(x, np.ndarray)]


def varied(case: Case) -> list[int]:
    return [i for i, x in enumerate(arrays_of(case)) if x.dtype.kind == "f"][: case.gradients]


def weights(shape: tuple[int, ...]) -> Any:
    """A result's gradient."""
    return np.resize(np.linspace(-1, 1, 1021, dtype=np.float32), shape)


def in_porcini(case: Case) -> dict[str, Run]:
    operator = getattr(ops, case.name)(**case.attributes)
    tensors, positions = [Tensor(x) for x in arrays_of(case)], varied(case)

    def arguments(*changed: Tensor) -> list[Any]:
        given = iter((dict(enumerate(tensors)) | dict(zip(positions, changed))).values())  # noqa: B905

        def filled(item: Any) -> Any:
            if isinstance(item, list):
                return [next(given) for _ in item]
            return next(given) if isinstance(item, np.ndarray) else item

        return [filled(item) for item in case.arguments]

    def call(given: list[Any]) -> Any:
        return case.then(operator(*given))

    forward = functools.partial(call, arguments())
    if not positions:
        return {"forward": forward}
    seeds = tuple(Tensor(weights(y.shape), y.dtype) for y in as_tuple(forward()))
    gradient = ops.GradOperation(get_all=True, sens_param=True)(lambda *xs: call(arguments(*xs)))
    inputs = [*(tensors[i] for i in positions), seeds if len(seeds) > 1 else seeds[0]]
    return {"forward": forward, "backward": functools.partial(gradient, *inputs)}


def written(result: Any) -> list[Any]:
    """Porcini writes out a view that has gaps or repeats, so PyTorch must too."""
    return [y.contiguous() if isinstance(y, torch.Tensor) else y for y in as_tuple(result)]


def in_torch(case: Case) -> dict[str, Run]:
    tensors = [torch.from_numpy(x).clone() for x in arrays_of(case)]
    tensors = [x.long() if x.dtype == torch.int32 and case.name != "Unique" else x for x in tensors]
    positions = varied(case)

    def forward(inputs: list[Any] = tensors) -> list[Any]:
        return written(case.then(case.torch(*inputs)))

    if not positions:
        return {"forward": forward}
    seeds = [torch.from_numpy(weights(y.shape)).to(y.dtype) for y in forward()]
    inputs = [x.detach().requires_grad_(i in positions) for i, x in enumerate(tensors)]
    wanted = [inputs[i] for i in positions]
    return {
        "forward": forward,
        "backward": lambda: written(torch.autograd.grad(forward(inputs), wanted, seeds)),
    }


def agree(case: Case, ours: Any, theirs: list[Any]) -> bool:
    """Sums round differently, and a few elements in a million tie or sit on a step."""
    for x, y in zip(as_tuple(ours), theirs, strict=True):
        a, b = torch.as_tensor(np.asarray(x)).float(), torch.as_tensor(y).float()
        if a.shape != b.shape:
            return False
        if case.name in RANDOM:
            a, b = ((each != 0).float().mean() * 0.1 for each in (a, b))
        error = 1e-3 * float(b.abs().mean()) + 1e-3 * (case.name in RANDOM)
        if (~torch.isclose(a, b, 1e-3, error)).sum() > 1e-4 * a.numel():
            return False
    return True


def compare(case: Case, size: int) -> dict[str, float]:
    ours, theirs = in_porcini(case), in_torch(case)
    ratios, cells = {}, []
    for direction, run in ours.items():
        if not agree(case, run(), theirs[direction]()):
            raise ValueError(f"Porcini and PyTorch disagree, {direction}")
        times = seconds_per_call({"ours": run, "theirs": theirs[direction]}, rounds=ROUNDS)
        ratio = ratios[f"{case.name} {direction} at {size:,}"] = times["theirs"] / times["ours"]
        cells += [*(f"{time * 1e3:.3g}" for time in times.values()), f"{ratio:.2f}x"]
    print_row(case.name, f"{size:,}", *cells, *[""] * (6 - len(cells)))
    return ratios


def cost(case: Case) -> tuple[float, int]:
    """The time and the peak memory of the last direction. Only a fresh process can tell a peak."""

    def measure(pipe: Any) -> None:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        *_, run = in_porcini(case).values()
        seconds = seconds_per_call({"ours": run}, rounds=ROUNDS)["ours"]
        pipe.send((seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=measure, args=(sender,))
    child.start()
    child.join()
    if child.exitcode:
        raise RuntimeError(f"its process ended with the status {child.exitcode}")
    return receiver.recv()


def attempt(case: Case, work: Callable[[], Any], faults: list[str]) -> Any:
    try:
        return work()
    except Exception as error:
        faults.append(f"{case.name}: {type(error).__name__}: {error}")
        return None


def print_heads(*heads: str) -> None:
    print_row(*heads)
    print_row(*["---"] * len(heads))


def speed(chosen: Callable[[int], list[Case]], sizes: list[int]) -> list[str]:
    sides = [f"{who}, {way}" for way in ("forward", "backward") for who in ("Porcini", "PyTorch")]
    print_heads("operator (times in ms)", "elements", *sides[:2], "ratio", *sides[2:], "ratio")
    ratios: dict[str, float] = {}
    faults: list[str] = []
    for size in sizes:
        for case in chosen(size):
            ratios |= attempt(case, functools.partial(compare, case, size), faults) or {}
    if ratios:
        mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.get)
        print(f"\n{torch.get_num_threads()} threads, {len(ratios)} ratios.", end=" ")
        print(f"Geometric mean: {mean:.2f}x. Worst: {worst}, {ratios[worst]:.2f}x.")
        faults += [f"The mean is under {LEAST_MEAN}x."] * (mean < LEAST_MEAN)
    return faults + [f"{name}: {x:.2f}x" for name, x in ratios.items() if x < LEAST_RATIO]


def growth(chosen: Callable[[int], list[Case]], size: int) -> list[str]:
    print_heads(f"operator, from {size:,} elements to ten times as many", "time", "memory")
    faults: list[str] = []
    for pair in zip(chosen(size), chosen(10 * size), strict=True):
        costs = [attempt(case, functools.partial(cost, case), faults) for case in pair]
        if all(costs):
            time, memory = np.divide(costs[1], costs[0])
            print_row(pair[0].name, f"{time:.1f}x", f"{memory:.1f}x")
            if time > MOST_TIME_GROWTH or memory > MOST_MEMORY_GROWTH:
                faults.append(f"{pair[0].name} grows faster than its input.")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the operators whose names hold one of these")
    parser.add_argument("--sizes", nargs="+", type=int, default=[2**20, 2**24])
    parser.add_argument("--growth", action="store_true", help="from the first size, in Porcini")
    options = parser.parse_args()

    def chosen(size: int) -> list[Case]:
        return [x for x in cases(size) if any(word in x.name for word in options.names or [""])]

    if not chosen(1):
        parser.error(f"no operator's name holds any of {options.names}")
    context.set_context(mode=context.PYNATIVE_MODE, device_target="CPU")
    faults = growth(chosen, options.sizes[0]) if options.growth else speed(chosen, options.sizes)
    sys.exit("\n".join(["\nMissed or failed:", *faults]) if faults else 0)


if __name__ == "__main__":
    main()
