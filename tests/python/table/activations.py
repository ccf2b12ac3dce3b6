"""Activation functions, and their `*Grad` operators."""

import numpy as np

from mindspore import ops
from table.row import F, between, exactly, in_torch, pullback, row, values

BOTH = ("float16", "float32")
CORNERS = exactly([-3, -0.5, 0, 0.5, 3])


def gelu(x):
    return F.gelu(x, approximate="tanh")


def fast_gelu(x):
    return x * (1.702 * x).sigmoid()


def activation(operator, oracle, **options):
    # The oracles multiply infinity by zero.
    return row(operator, in_torch(oracle), between(-12, 12, 3, 40), loose=("nan",), **options)


def gradient(operator, forward, x):
    """Far out, where a careless formula overflows, and at the corners."""
    return row(operator, in_torch(pullback(forward)), values(5), x, loose=("nan",), gradient=(0,))


FAR = exactly([-1e4, -30, 0, 30, 1e4])

ROWS = [
    activation(ops.GeLU(), gelu, dtypes=BOTH),
    activation(ops.FastGeLU(), fast_gelu),
    activation(ops.Elu(), F.elu, dtypes=BOTH),
    activation(ops.CeLU(0.7), lambda x: F.celu(x, 0.7)),
    activation(ops.SeLU(), F.selu),
    activation(ops.HSigmoid(), F.hardsigmoid),
    activation(ops.HSwish(), F.hardswish),
    activation(ops.HShrink(2.0), lambda x: F.hardshrink(x, 2.0)),
    activation(ops.SoftShrink(2.0), lambda x: F.softshrink(x, 2.0)),
    activation(ops.Softplus(), F.softplus),
    activation(ops.Softsign(), F.softsign),
    activation(ops.Mish(), F.mish),
    row(ops.PReLU(), in_torch(F.prelu), values(2, 3, 4), values(3), dtypes=BOTH, loose=("nan",)),
    row(ops.PReLU(), in_torch(F.prelu), values(5), values(1), loose=("nan",)),
    row(ops.ReLUV2(), lambda x: (np.maximum(x, 0), (x > 0).astype(np.uint8)), values(2, 3, 4, 5)),
    row(ops.ReluGradV2(), lambda dy, mask: np.where(mask, dy, 0), values(3), np.uint8([1, 0, 1])),
    row(
        ops.GeLUGrad(),
        in_torch(lambda dy, x, _: pullback(gelu)(dy, x)),
        *(values(5), FAR, values(5)),
        loose=("nan",),
    ),
    gradient(ops.FastGeLUGrad(), fast_gelu, FAR),
    gradient(ops.SoftplusGrad(), F.softplus, FAR),
    gradient(ops.HSigmoidGrad(), F.hardsigmoid, CORNERS),
    gradient(ops.HSwishGrad(), F.hardswish, exactly([-4, -2, 0, 2, 4])),
    gradient(ops.HShrinkGrad(), F.hardshrink, CORNERS),
    gradient(ops.SoftShrinkGrad(), F.softshrink, CORNERS),
    row(
        ops.PReLUGrad(),
        in_torch(pullback(F.prelu)),
        *(values(2, 3, 4), values(2, 3, 4), values(3)),
        loose=("nan",),
    ),
]
