"""Checks that memory stays flat while a program meets ever new shapes.

usage: python check_caches.py [SHAPES]
"""

import gc
import itertools
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mindspore import Tensor, nn, ops

MARKS = 5
# The heap goes on settling a little after the caches are full.
MOST_GROWTH = 1.05


def resident_mib() -> float:
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def stays_flat(name: str, work: Callable[[Tensor], object], count: int) -> bool:
    """The shapes are spread evenly, so that late tensors are no larger than early ones."""
    shapes = np.random.default_rng(0).permutation(list(itertools.product(range(1, 20), repeat=4)))
    sizes = []
    for part in np.array_split(shapes[:count], MARKS):
        for shape in part:
            work(Tensor(np.zeros(shape, np.float32)))
        sizes.append(resident_mib())
    print(f"{name}, {count:,} shapes:", *(f"{size:.0f}" for size in sizes), "MiB", flush=True)
    return sizes[-1] <= MOST_GROWTH * sizes[MARKS // 2]


def pointwise(x: Tensor) -> Tensor:
    return (x * 2).sum(1)


def through_libraries(x: Tensor) -> Tensor:
    filters = x[:, :, :1, :1]
    return ops.matmul(ops.Conv2D(len(x), 1)(x, filters), x.swapaxes(2, 3)[:, :1])


class Both(nn.Cell):
    def construct(self, x: Tensor) -> Tensor:
        return pointwise(ops.grad(through_libraries)(x))


def main(count: int) -> bool:
    warnings.filterwarnings("ignore", ".* has been compiled")
    return all(
        [
            stays_flat("eager operators", pointwise, count),
            stays_flat("graphs with products and gradients", Both().compile_and_run, count // 20),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 100_000) else "Memory grows.")
