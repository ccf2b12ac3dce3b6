"""Einstein's notation."""

import functools

import numpy as np

from mindspore import ops
from table.row import in_float64, row, values


def einsum(equation, *shapes, **options):
    oracle = in_float64(functools.partial(np.einsum, equation))
    tensors = [values(*shape) for shape in shapes]
    return row(ops.Einsum(equation), oracle, tensors, loose=("nan",), **{"order": 1} | options)


ROWS = [
    einsum("ij,jk->ik", (3, 4), (4, 5), dtypes=("float16", "float32"), order=2),
    einsum("b i j, bkj -> kbi", (2, 3, 4), (2, 5, 1)),
    einsum("iji->j", (3, 2, 3)),
    einsum("kA", (2, 3)),
    einsum("i,j", (3,), (4,)),
    einsum("...ij,...j", (2, 1, 3, 4), (5, 4)),
    einsum("ab,bc,cdx,->da", (2, 3), (3, 4), (4, 5, 2), ()),
    row(
        ops.operations.EinsumGrad("ij,jk->ki"),
        lambda x, y, dout: (dout.T @ y.T, x.T @ dout.T),
        [values(3, 4), values(4, 5)],
        values(5, 3),
        loose=("nan",),
    ),
]
