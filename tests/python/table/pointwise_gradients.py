"""The `*Grad` operators of the plain functions."""

import numpy as np

from mindspore import ops
from table.row import F, between, in_torch, pullback, row, torch, values


def at_input(operator, forward, domain=(-0.9, 0.9), inverse=lambda x: x):
    """It takes (x, dy); or (y, dy), if the function's `inverse` is given."""
    oracle = in_torch(lambda at, dy: pullback(forward)(dy, inverse(at)))
    return row(operator, oracle, between(*domain, 3, 5), values(3, 5), loose=("nan",))


def gradient_first(operator, forward, domain, inverse=lambda x: x):
    oracle = in_torch(lambda dy, at: pullback(forward)(dy, inverse(at)))
    return row(operator, oracle, values(3, 5), between(*domain, 3, 5), loose=("nan",))


def extremum(operator, prefers):
    def oracle(x, y, dy):
        return np.where(prefers(x, y), dy, 0), np.where(prefers(x, y), 0, dy).sum(0)

    return row(operator, oracle, values(3, 5), values(5), values(3, 5), loose=("nan",))


POSITIVE = (0.25, 2)

ROWS = [
    at_input(ops.AbsGrad(), torch.abs),
    at_input(ops.ACosGrad(), torch.acos),
    at_input(ops.AsinGrad(), torch.asin),
    at_input(ops.AtanGrad(), torch.atan),
    at_input(ops.AcoshGrad(), torch.acosh, POSITIVE, torch.cosh),
    at_input(ops.AsinhGrad(), torch.asinh, inverse=torch.sinh),
    at_input(ops.InvGrad(), torch.reciprocal, POSITIVE, torch.reciprocal),
    at_input(ops.ReciprocalGrad(), torch.reciprocal, POSITIVE, torch.reciprocal),
    at_input(ops.RsqrtGrad(), torch.rsqrt, POSITIVE, lambda y: y**-2),
    at_input(ops.SigmoidGrad(), torch.sigmoid, (0.1, 0.9), torch.logit),
    at_input(ops.SqrtGrad(), torch.sqrt, POSITIVE, torch.square),
    at_input(ops.TanhGrad(), torch.tanh, inverse=torch.atanh),
    gradient_first(ops.ReluGrad(), F.relu, (-2, 2)),
    gradient_first(ops.ReLU6Grad(), F.relu6, (-4, 9)),
    gradient_first(ops.EluGrad(), F.elu, (-0.9, 2), lambda y: y.where(y > 0, y.log1p())),
    extremum(ops.MaximumGrad(), np.greater_equal),
    extremum(ops.MinimumGrad(), np.less_equal),
]
