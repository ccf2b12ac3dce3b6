from functools import partial

import numpy as np

from mindspore import ops
from table.row import F, in_torch, pullback, row, torch, values

BOTH = ("float16", "float32", "float64")


def same_max(x):
    return F.max_pool2d(F.pad(x, (1, 1, 0, 1), value=-np.inf), 3, 2)


def same_mean(x):
    sums, counts = (F.avg_pool2d(F.pad(y, (1, 1, 0, 1)), 3, 2) for y in (x, torch.ones_like(x)))
    return sums / counts


def with_positions(x):
    best, points = F.max_pool2d(x, 2, return_indices=True)
    starts = torch.arange(len(x) * x.shape[1]).reshape(len(x), x.shape[1], 1, 1)
    return best, points + starts * x.shape[2] * x.shape[3]


def at_positions(x, dy, positions):
    return np.bincount(positions.ravel(), dy.ravel(), x.size).reshape(x.shape).astype(x.dtype)


def gradient(operator, forward, shape, places):
    oracle = in_torch(lambda x, _, dy: pullback(forward)(dy, x))
    return row(operator, oracle, values(*shape), values(*places), values(*places), loose=("nan",))


ROWS = [
    row(
        ops.MaxPool(2, 2),
        in_torch(partial(F.max_pool2d, kernel_size=2)),
        values(2, 3, 5, 6),
        dtypes=(*BOTH, "int32"),
    ),
    row(ops.MaxPool(3, 2, "same"), in_torch(same_max), values(2, 21, 6, 5), dtypes=BOTH),
    row(
        ops.MaxPool((2, 3), 1, data_format="NHWC"),
        in_torch(lambda x: F.max_pool2d(x.movedim(-1, 1), (2, 3), 1).movedim(1, -1)),
        values(2, 4, 5, 6),
    ),
    row(
        ops.MaxPool3D(3, 2, "pad", 1, True),
        in_torch(partial(F.max_pool3d, kernel_size=3, stride=2, padding=1, ceil_mode=True)),
        values(2, 3, 4, 5, 6),
        dtypes=BOTH,
    ),
    row(ops.MaxPoolWithArgmax(2, 2), in_torch(with_positions), values(2, 3, 4, 6), dtypes=BOTH),
    row(
        ops.MaxPoolGradWithArgmax(2, 2),
        at_positions,
        values(1, 2, 3, 4),
        values(1, 2, 1, 2),
        np.array([[[[5, 2]], [[12, 19]]]], np.int32),
        loose=("odd",),
    ),
    row(ops.AvgPool(3, 2, "same"), in_torch(same_mean), values(2, 3, 6, 5), dtypes=BOTH),
    row(ops.AvgPool((4, 5)), lambda x: x.mean((2, 3), keepdims=True), values(2, 3, 4, 5)),
    *(
        row(
            ops.AvgPool3D(3, 2, "pad", 1, True, counts, divisor or 0),
            in_torch(
                partial(
                    F.avg_pool3d,
                    kernel_size=3,
                    stride=2,
                    padding=1,
                    ceil_mode=True,
                    count_include_pad=counts,
                    divisor_override=divisor,
                )
            ),
            values(2, 3, 4, 5, 6),
        )
        for counts, divisor in ((True, None), (False, None), (True, 5))
    ),
    *(
        row(
            ops.AdaptiveAvgPool2D(size),
            in_torch(partial(F.adaptive_avg_pool2d, output_size=size)),
            values(2, 3, 6, 7),
        )
        for size in (3, (None, 9))
    ),
    gradient(ops.MaxPoolGrad(3, 2, "same"), same_max, (2, 4, 6, 5), (2, 4, 3, 3)),
    gradient(ops.AvgPoolGrad(3, 2, "same"), same_mean, (2, 4, 6, 5), (2, 4, 3, 3)),
    gradient(
        ops.MaxPool3DGrad(2, 2),
        partial(F.max_pool3d, kernel_size=2),
        (5, 3, 2, 4, 4),
        (5, 3, 1, 2, 2),
    ),
    row(
        ops.AdaptiveAvgPool2DGrad(),
        in_torch(lambda x, dy: pullback(partial(F.adaptive_avg_pool2d, output_size=(3, 4)))(dy, x)),
        values(2, 5, 6),
        values(2, 3, 4),
    ),
]
