"""Operators on the diagonals and the triangles of matrices."""

import numpy as np

import mindspore as ms
from mindspore import ops
from table.row import on_block, row, values


def diag(x):
    return np.diag(x.ravel()).reshape(x.shape * 2)


def with_diagonal(x, diagonal, _):
    x[:, range(3), range(3)] = diagonal
    return x


ROWS = [
    row(ops.Eye(), lambda: np.eye(3, 5, dtype=np.int8), 3, 5, ms.int8),
    row(ops.Eye(), lambda: np.eye(4, 2, dtype=np.float32), 4, 2, ms.float32),
    row(ops.Diag(), diag, values(3, 2)),
    row(ops.DiagPart(), lambda x: np.einsum("ijij->ij", x), values(3, 2, 3, 2)),
    row(ops.MatrixDiag(), lambda x, a: x[:, None] * a, values(2, 3), values(2, 3, 3)),
    row(ops.MatrixDiagPart(), lambda x, a: (x * a).diagonal(0, 1, 2), *[values(2, 3, 5)] * 2),
    row(ops.MatrixSetDiag(), with_diagonal, values(2, 5, 3), values(2, 3), values(2, 5, 3)),
    on_block(ops.MatrixBandPart(), lambda x: np.triu(np.tril(x, 2), -1), 1, 2),
    on_block(ops.MatrixBandPart(), np.tril, -1, 0),
    on_block(ops.Tril(-1), lambda x: np.tril(x, -1)),
    on_block(ops.Triu(2), lambda x: np.triu(x, 2), dtypes=("bool", "float32")),
]
