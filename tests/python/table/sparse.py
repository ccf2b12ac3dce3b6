"""Operators on sparse tensors and on their parts."""

import numpy as np

from mindspore import CSRTensor, Tensor, ops
from table.row import WIDTHS, positive, row, values

SHAPE = 4, 5
STARTS = np.array([0, 2, 2, 5, 6], np.int32)
AT = np.array([[0, 1], [0, 4], [2, 0], [2, 1], [2, 3], [3, 2]], np.int32)
RESIZED = ("empty", "one", "odd")


def dense(at, entries):
    matrix = np.zeros(SHAPE, entries.dtype)
    matrix[tuple(at.T)] = entries
    return matrix


def of_matrix(operator, oracle, other):
    """The oracle gets the dense matrix."""

    def call(operator, entries, *rest):
        # The edges resize the values, and the matrix follows them.
        columns = Tensor(np.resize(AT[:, 1], len(entries)))
        starts = Tensor(STARTS.clip(max=len(entries)))
        matrix = CSRTensor._make((starts, columns, entries, SHAPE))
        return operator(matrix, *rest or [other])

    def compute(entries, *rest):
        return oracle(dense(AT, entries), *rest)

    return row(operator, compute, values(6), other, call=call, loose=("nan", *RESIZED))


ROWS = [
    row(ops.SparseToDense(), dense, AT, values(6), SHAPE, dtypes=WIDTHS),
    row(
        ops.SparseTensorDenseMatmul(),
        lambda at, entries, other: dense(at, entries) @ other,
        *(AT, values(6), SHAPE, values(5, 17)),
        dtypes=("int32", "float16", "float32"),
        loose=("nan", "odd"),
    ),
    row(
        ops.SparseTensorDenseMatmul(True, True),
        lambda at, entries, other: (other @ dense(at, entries)).T.conj(),
        *(AT, values(6), SHAPE, values(3, 4)),
        dtypes=("float32", "complex64"),
        loose=("nan", "odd"),
    ),
    row(ops.CSR2COO(), lambda _: AT[:, 0], STARTS, 6, loose=RESIZED),
    row(ops.COO2CSR(), lambda _: STARTS, AT[:, 0], 4, loose=RESIZED),
    row(
        ops.CSRGather(),
        lambda _, columns, x: x[AT[:, 0], columns],
        *(STARTS, AT[:, 1], values(*SHAPE), SHAPE),
        loose=RESIZED,
    ),
    of_matrix(ops.CSRReduceSum(), lambda x: x.sum(1, keepdims=True), 1),
    of_matrix(ops.CSRReduceSum(), lambda x: x.sum(0, keepdims=True), -2),
    of_matrix(ops.CSRMV(), np.matmul, values(5, 1)),
    of_matrix(ops.CSRMul(), lambda x, y: (x * y)[tuple(AT.T)], values(4, 1)),
    of_matrix(ops.CSRDiv(), lambda x, y: (x / y)[tuple(AT.T)], positive(5)),
]
