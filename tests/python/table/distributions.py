"""Random tensors: their shapes, dtypes and ranges. `test_random.py` checks their laws."""

import numpy as np

import mindspore as ms
from mindspore import ops
from table.row import exactly, positive, row, values


def drawn(operator, *parameters, shape=(4, 5), dtype="float32", low=-np.inf, high=np.inf):
    def holds(y, *_):
        return (y.shape, y.dtype) == (shape, dtype) and low <= y.min() < y.max() <= high

    return row(operator, None, (4, 5), *parameters, random=True, holds=holds)


ROWS = [
    drawn(ops.UniformReal(), low=0, high=1),
    drawn(ops.StandardNormal()),
    drawn(ops.StandardLaplace()),
    drawn(ops.TruncatedNormal(0, ms.float16), dtype="float16", low=-2, high=2),
    drawn(
        ops.UniformInt(), np.array(-3, "int32"), np.array(4, "int32"), dtype="int32", low=-3, high=3
    ),
    drawn(ops.Gamma(), positive(3, 1, 1), positive(5), shape=(3, 4, 5), low=0),
    drawn(ops.Poisson(), exactly([1, 5, 20, 300, 0]), dtype="int32", low=0),
    row(
        ops.Bernoulli(),
        None,
        values(40, 3),
        np.array([0, 0.5, 1], np.float32),
        dtypes=("int32", "float32"),
        random=True,
        holds=lambda y, x, _: (
            y.dtype == x.dtype and 0 == y[:, 0].sum() < y[:, 1].sum() < y[:, 2].sum()
        ),
    ),
]
