import numpy as np

from mindspore import ops
from table.row import row, values

EXACT = ("float16", "float32", "float64", "int32")

ROWS = [
    row(ops.MatMul(), np.matmul, values(3, 5), values(5, 4), dtypes=(*EXACT, "complex64")),
    row(ops.MatMul(True, False), lambda a, b: a.T @ b, values(5, 3), values(5, 1)),
    row(ops.MatMul(False, True), lambda a, b: a @ b.T, values(1, 5), values(4, 5)),
    row(ops.MatMul(True, True), lambda a, b: a.T @ b.T, values(67, 130), values(90, 67)),
    row(ops.BatchMatMul(), np.matmul, values(2, 3, 4, 5), values(2, 3, 5, 6), dtypes=EXACT),
    row(ops.BatchMatMul(), np.matmul, values(2, 1, 4, 5), values(3, 5, 6)),
    row(ops.BatchMatMul(False, True), lambda a, b: a @ b.T, values(2, 4, 5), values(3, 5)),
    row(ops.BiasAdd(), lambda x, b: x + b[:, None], values(2, 3, 4), values(3), dtypes=EXACT),
    row(ops.BiasAdd("NHWC"), np.add, values(2, 3, 4, 5), values(5)),
    row(ops.BiasAddGrad(), lambda dy: dy.sum((0, 2)), values(2, 3, 4)),
]
