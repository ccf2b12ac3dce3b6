"""Lengths and distances."""

import numpy as np

from mindspore import ops
from table.row import in_float64, in_torch, row, torch, values

BOTH = ("float16", "float32")


def norm(axis, p, keep=False):
    def oracle(x):
        size = (abs(x) ** p if p else 1.0 * (x != 0)).sum(axis, keepdims=keep) ** (1 / (p or 1))
        return np.maximum(size, 1e-12)

    return row(ops.LpNorm(axis, p, keep), in_float64(oracle), values(3, 5, 4), dtypes=BOTH)


def distances(p):
    def oracle(x, y):
        return np.linalg.norm(x[..., None, :] - y[..., None, :, :], p, -1)

    return row(ops.Cdist(p), in_float64(oracle), values(2, 3, 4), values(2, 5, 4))


ROWS = [
    norm(1, 2),
    norm((0, -1), 3, True),
    norm(0, 1),
    norm(2, 0),
    *map(distances, (2.0, 1.5, np.inf)),
    row(
        ops.SquareSumAll(),
        in_float64(lambda x, y: ((x * x).sum(), (y * y).sum())),
        values(3, 5),
        values(3, 5),
        dtypes=BOTH,
    ),
    row(
        ops.Renorm(2, 1, 1.25),
        in_torch(lambda x: torch.renorm(x, 2, 1, 1.25)),
        values(3, 5),
        loose=("nan",),
    ),
]
