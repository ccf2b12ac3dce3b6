"""Operators between Python values and tensors."""

import numpy as np

import mindspore as ms
from mindspore import ops
from table.row import (
    indices,
    on_block,
    row,
    values,
)


def describing(operator, oracle):
    return on_block(operator, oracle, gradient="the result is no tensor")


ROWS = [
    describing(ops.Shape(), np.shape),
    describing(ops.Rank(), np.ndim),
    describing(ops.Size(), np.size),
    describing(ops.DType(), lambda x: ms.float32),
    row(ops.ScalarToTensor(), lambda: np.int8(3), 3, ms.int8),
    row(ops.ScalarToArray(), lambda: np.float32(0.5), 0.5),
    row(ops.TupleToArray(), lambda: np.array([1, 2], np.int32), (1, 2)),
    describing(ops.TensorShape(), lambda x: np.array(x.shape)),
    on_block(ops.GpuConvertToDynamicShape(), np.copy),
    on_block(ops.ErrorOnDynamicShapeInput(), np.copy),
    row(ops.SameTypeShape(), lambda x, _: x, values(3), values(3)),
    row(ops.IsSubClass(), lambda: True, ms.int8, ms.int_),
    row(ops.IsSubClass(), lambda: False, ms.int8, ms.float_),
    row(ops.IsInstance(), lambda: True, 1.5, ms.float32),
    row(ops.IsInstance(), lambda: False, 1, ms.int32),
    row(ops.ScalarCast(), lambda: 255, 255.5, ms.int32),
    row(ops.InvertPermutation(), lambda: (2, 4, 3, 0, 1), (3, 4, 0, 2, 1)),
    row(
        ops.DynamicBroadcastGradientArgs(),
        lambda: (np.array([2]), np.array([0, 1])),
        *((4, 2, 1), (1, 7)),
    ),
    row(
        ops.ConfusionMatrix(3, "float32"),
        lambda a, b, weights: np.histogram2d(a, b, range(4), weights=weights)[0].astype("float32"),
        *(indices(3, 9), indices(3, 9), values(9)),
        gradient="the result has the operator's dtype",
    ),
    row(
        ops.ConfusionMatrix(2),
        lambda a, b: np.histogram2d(a, b, range(3))[0].astype("int32"),
        *(indices(2, 9), indices(2, 9)),
    ),
    row(
        ops.ConcatOffset(2, -1),
        lambda *_: ((0, 0), (0, 4)),
        [values(3, 4), values(3, 2)],
        gradient="the result is no tensor",
    ),
]
