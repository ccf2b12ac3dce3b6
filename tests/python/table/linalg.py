"""Inverses, determinants and linear systems."""

import numpy as np

from mindspore import ops
from table.row import EDGES, Data, in_float64, in_torch, linalg, row, smooth, torch, values

# What a singular or indefinite matrix gives is open, and most edges make one.
LOOSE = {"loose": ("nan", "odd")}


def matrices(*shape, shaped=lambda x: x):
    """Well conditioned, with their rows out of order unless they are `shaped`."""

    def make(dtype, seed):
        return shaped(smooth(shape, seed) / 2 + 2 * np.eye(shape[-1])[::-1]).astype(dtype)

    return Data(make)


def transposed(x):
    return x.swapaxes(-1, -2)


def definite(*shape):
    return matrices(*shape, shaped=lambda x: x @ transposed(x))


def factors(*shape):
    """Only one triangle of each is to be read."""
    return matrices(*shape, shaped=lambda x: x[..., ::-1, :])


def symmetric(operator, x):
    """Finite differences then move both triangles."""
    return operator((x + transposed(x)) / 2)


def inverse_factor(x):
    return np.linalg.inv(np.linalg.cholesky(x))


def inverse_blocks(x):
    return inverse_factor(np.stack([x[:2, :2], linalg.block_diag(x[2:, 2:], 1)]))


ROWS = [
    row(
        ops.MatrixInverse(),
        in_float64(np.linalg.inv),
        matrices(2, 4, 4),
        dtypes=("float16", "float32", "float64"),
        **LOOSE,
    ),
    row(ops.MatrixInverse(True), in_float64(lambda x: np.linalg.inv(x).T), matrices(3, 3), **LOOSE),
    row(ops.MatrixDeterminant(), in_float64(np.linalg.det), matrices(2, 3, 3), **LOOSE),
    row(ops.LogMatrixDeterminant(), in_float64(np.linalg.slogdet), matrices(2, 3, 3), **LOOSE),
    row(ops.DetTriangle(), in_float64(lambda x: x.diagonal(0, 1, 2).prod(1)), values(2, 3, 3)),
    row(ops.Cholesky(), in_float64(np.linalg.cholesky), definite(2, 4, 4), call=symmetric, **LOOSE),
    row(
        ops.Cholesky(True),
        in_float64(lambda x: np.linalg.cholesky(x).T),
        definite(3, 3),
        call=symmetric,
        **LOOSE,
    ),
    row(ops.CholeskyTrsm(), in_float64(inverse_factor), definite(3, 3), call=symmetric, **LOOSE),
    row(
        ops.CholeskyTrsm(2), in_float64(inverse_blocks), definite(3, 3), call=symmetric, loose=EDGES
    ),
    row(
        ops.CholeskyInverse(True),
        in_float64(lambda x: np.linalg.inv(np.triu(x).T @ np.triu(x))),
        factors(3, 3),
        **LOOSE,
    ),
    row(
        ops.CholeskySolve(),
        in_torch(torch.cholesky_solve),
        values(2, 4, 3),
        factors(2, 4, 4),
        **LOOSE,
    ),
    row(ops.MatrixSolve(), in_float64(np.linalg.solve), matrices(4, 4), values(2, 4, 3), **LOOSE),
    row(
        ops.LuSolve(),
        in_torch(lambda b, lu, pivots: torch.linalg.lu_solve(lu, pivots.int(), b)),
        values(2, 3, 4),
        factors(3, 3),
        np.array([3, 3, 3], np.int32),
        gradient="MindSpore has none",
        **LOOSE,
    ),
    *(
        row(
            ops.Lstsq(),
            in_float64(lambda a, b: np.linalg.pinv(a) @ b),
            values(rows, 4),
            values(rows, 2),
            gradient="MindSpore has none",
            loose=("nan",),
        )
        for rows in (3, 6)
    ),
]
