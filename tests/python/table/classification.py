import numpy as np

from mindspore import ops
from table.row import F, in_torch, indices, positive, row, values

BOTH = ("float16", "float32")
LOGITS = values(4, 5)


def cross_entropy(x, labels):
    return F.cross_entropy(x, labels, reduction="none"), x.softmax(1) - labels


ROWS = [
    row(ops.Softmax(), in_torch(lambda x: x.softmax(-1)), values(3, 4, 21), dtypes=BOTH),
    row(ops.Softmax((0,)), in_torch(lambda x: x.softmax(0)), LOGITS),
    row(ops.LogSoftmax(1), in_torch(lambda x: x.log_softmax(1)), values(3, 4, 5), dtypes=BOTH),
    row(
        ops.LogSoftmaxGrad(),
        in_torch(lambda y, dy: dy - y.exp() * dy.sum(-1, True)),
        LOGITS,
        LOGITS,
    ),
    row(
        ops.OneHot(1),
        lambda i, on, off: np.where(i[:, None] == np.arange(4)[:, None], on, off),
        indices(6, 3, 5),
        4,
        values(),
        values(),
        dtypes=("float32", "int32"),
    ),
    row(
        ops.SoftmaxCrossEntropyWithLogits(),
        in_torch(cross_entropy),
        LOGITS,
        positive(4, 5),
        dtypes=BOTH,
    ),
    row(
        ops.SparseSoftmaxCrossEntropyWithLogits(), in_torch(F.cross_entropy), LOGITS, indices(5, 4)
    ),
    row(
        ops.SparseSoftmaxCrossEntropyWithLogits(True),
        in_torch(lambda x, i: (x.softmax(1) - F.one_hot(i, 5)) / len(x)),
        LOGITS,
        indices(5, 4),
    ),
]
