"""Times Porcini beside NumPy, PyTorch, torch.compile and JAX, and prints Markdown tables.

usage: python benchmarks/run.py [WORD ...]   (only the rows whose names hold every WORD)
"""

import os

# PyTorch reads this as it loads. It gives PyTorch the huge pages that Porcini and NumPy use.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

import argparse
import functools
import statistics
import subprocess
import sys
import time
from typing import Any

import numpy as np
import torch
import workloads
from timing import Run, print_row, seconds_per_call
from workloads import Workload

from mindspore import Tensor, context, ops

# A row that moves memory this fast holds whatever its ratio.
ENOUGH_BANDWIDTH = 0.85


def as_arrays(result: Any) -> list[Any]:
    parts = result if isinstance(result, tuple | list) else [result]
    return [np.asarray(x.cpu() if isinstance(x, torch.Tensor) else x) for x in parts]


def check(name: str, ours: list[Any], theirs: list[Any], tolerance: float) -> None:
    """A peer that rounds differently may break a near tie between overlaps another way."""
    for a, b in zip(ours, theirs, strict=True):
        if (
            a.shape != b.shape
            or np.mean(~np.isclose(a, b, rtol=1e-5, atol=tolerance)) > (a.dtype == np.int32) * 0.02
        ):
            sys.exit(f"Porcini and {name} disagree.")


class Bench:
    def __init__(self) -> None:
        context.set_context(mode=context.PYNATIVE_MODE, device_target="CPU")
        self.probe_bytes = 2**28  # Far beyond the caches.
        ours = Tensor(np.ones(self.probe_bytes // 4, np.float32))
        source, target = torch.ones(2, ours.size)
        halves = source.view(2, -1)
        self.probes: dict[str, Run] = {
            "read by PyTorch": source.sum,
            "read in two streams": lambda: torch.dot(*halves),
            "read by Porcini": ours.sum,
            "write by Porcini": lambda: ours.fill(1),
            "write by PyTorch": lambda: target.fill_(1),
            "copy by Porcini": lambda: ops.concat([ours]),
            "copy by PyTorch": lambda: target.copy_(source),
        }
        self.rates: list[tuple[float, float, float]] = []

    def memory_seconds(self, times: dict[str, float], read: int, written: int) -> float:
        """The least time for that traffic, at the best rates of the probes among `times`."""
        reading, writing, copying = (
            self.probe_bytes / min(time for name, time in times.items() if name.startswith(kind))
            for kind in ("read", "write", "copy")
        )
        self.rates.append((reading, writing, 2 * copying))
        return max(read / reading, written / writing, (read + written) / max(self.rates[-1]))

    def peers(self, work: Workload, inputs: list[Any]) -> dict[str, Run]:
        tensors = [torch.from_numpy(x).clone() for x in inputs]
        runs: dict[str, Run] = {"PyTorch": functools.partial(work.torch, *tensors)}
        if work.arrays is None:
            return runs
        import jax  # noqa: PLC0415 (gpu.py imports this file, and need not have it)

        jax.config.update("jax_enable_x64", inputs[0].dtype == np.float64)
        torch.compiler.reset()
        jitted = jax.jit(functools.partial(work.arrays, jax.numpy))
        arrays = [jax.numpy.array(x) for x in inputs]
        return runs | {
            "NumPy": functools.partial(work.arrays, np, *inputs),
            "torch.compile": functools.partial(torch.compile(work.torch, dynamic=False), *tensors),
            "jax.jit": lambda: jax.block_until_ready(jitted(*arrays)),
        }

    def row(self, work: Workload) -> None:
        inputs = work.inputs()
        ours = functools.partial(work.porcini, *map(Tensor, inputs))
        # A virtual machine's host may back free pages only when touched, whoever touches them.
        np.ones(2**28, np.uint8)
        start = time.perf_counter()
        result = ours()
        first = time.perf_counter() - start
        outputs = as_arrays(result)
        peers = self.peers(work, inputs)
        for name, run in peers.items():
            check(name, outputs, as_arrays(run()), work.tolerance)
        read, written = (sum(x.nbytes for x in side) for side in (inputs, outputs))
        del result, outputs

        times = seconds_per_call({"Porcini": ours, **peers, **self.probes})
        ratio = min(times[name] for name in peers) / times["Porcini"]
        share = self.memory_seconds(times, read, written) / times["Porcini"]
        holds = ratio >= work.target or share >= ENOUGH_BANDWIDTH
        verdict = f"{work.target:g}x, {'met' if holds else 'MISSED'}"
        cells = [f"{times[name] * 1e3:.3g}" if name in times else "" for name in COLUMNS]
        extra = f"{(first - times['Porcini']) * 1e3:.1f}"
        print_row(work.name, *cells, f"{ratio:.1f}x", verdict, f"{share:.0%}", extra)


COLUMNS = ("Porcini", "NumPy", "PyTorch", "torch.compile", "jax.jit")


def import_seconds() -> float:
    program = (
        "import time; t = time.perf_counter(); import mindspore; print(time.perf_counter() - t)"
    )
    return statistics.median(
        float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()

    print(f"`import mindspore`, NumPy included: {import_seconds():.2f} s")
    bench = Bench()
    for table in workloads.headline(), workloads.awkward():
        heads = (
            "work (times in ms)",
            *COLUMNS,
            "to the best peer",
            "target",
            "of bandwidth",
            "first call adds",
        )
        print()
        print_row(*heads)
        print_row(*["---"] * len(heads))
        for work in table:
            if all(word in work.name for word in options.words):
                bench.row(work)
    reading, writing, copying = np.median(bench.rates, axis=0) / 1e9
    print(f"\n{torch.get_num_threads()} threads. Median bandwidth in GB/s:", end=" ")
    print(f"reading {reading:.0f}, writing {writing:.0f}, both in a copy {copying:.0f}.")


if __name__ == "__main__":
    main()
