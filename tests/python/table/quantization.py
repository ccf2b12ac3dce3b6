"""Simulated quantisation, and batch normalisation in pieces."""

import numpy as np

from mindspore import ops
from table.row import between, exactly, in_float64, in_torch, positive, pullback, row, values

X, DY = between(-3, 3, 5, 3), values(5, 3)
ONE = exactly([-1.1]), exactly([1.9])
EACH = exactly([-1.1, 0.5, -2.3]), exactly([1.9, 2, -0.5])
STEPPED = {"gradient": "it passes straight through the steps", "loose": ("nan",)}


def levels(low, high, steps):
    step = (high - low) / steps
    return step, np.round(-low / step).clip(0, steps)


def quantize(x, low, high, steps=15):
    step, zero = levels(low, high, steps)
    return ((np.round(x / step) + zero).clip(0, steps) - zero) * step


def gradients(dy, x, low, high):
    step, zero = levels(low, high, 15)
    below, above = x < -zero * step, x > (15 - zero) * step
    sums = [(dy * side).reshape(-1, len(low)).sum(0) for side in (below, above)]
    return dy * ~(below | above), *sums


def stepped(operator, oracle, *arguments):
    return row(operator, in_float64(oracle), *arguments, **STEPPED)


BATCH, SOME, SIZES = values(5, 3, 2, 4), values(3), positive(3)
OTHERS = (0, 2, 3)


def spread(*vectors):
    return [x[:, None, None] for x in vectors]


def fold(x, mean, variance, step):
    before = mean, np.sqrt(variance + 1e-5)
    if step >= 10:
        return 0 * mean, 0 * mean + 1, *before, mean, variance
    moved = 0.9 * mean + 0.1 * x.mean(OTHERS), 0.9 * variance + 0.1 * x.var(OTHERS, ddof=1)
    return x.mean(OTHERS), np.sqrt(x.var(OTHERS) + 1e-5), *before, *moved


def fold_gradient(d_mean, d_std, x, mean, std, _):
    d_mean, d_std, mean, std = spread(d_mean, d_std, mean, std)
    return (d_mean + d_std * (x - mean) / std) / (x.size / len(mean))


def correct_weights(x, std, running):
    return x * std / running


def correct_result(x, *vectors):
    beta, gamma, std, mean, running_std, running_mean = spread(*vectors[:-1])
    if vectors[-1] >= 10:
        return x + beta - gamma * running_mean / running_std
    return x * running_std / std + beta - gamma * mean / std


def correction_gradients(dy, x, gamma, std, mean, *rest):
    def forward(std, mean, beta, gamma, x):
        return correct_result(x, beta, gamma, std, mean, *rest)

    return pullback(forward)(dy, std, mean, gamma.clone(), gamma, x)


def normalize(x, total, squares, scale, shift, *running):
    count = x.size / 3
    mean, variance = total / count, squares / count - (total / count) ** 2
    moved = 0.9 * running[0] + 0.1 * mean, 0.9 * running[1] + 0.1 * variance * count / (count - 1)
    y = (x - mean) / np.sqrt(variance + 1e-5) * scale + shift
    return y, *moved, mean, variance, *moved


STEPS = np.int32([9]), np.int32([10])
LOOSE = {"loose": ("nan", "empty", "one")}

ROWS = [
    stepped(ops.FakeQuantWithMinMaxVars(4), quantize, X, *ONE),
    stepped(ops.FakeQuantWithMinMaxVarsPerChannel(4, True), lambda *x: quantize(*x, 14), X, *EACH),
    stepped(ops.FakeQuantWithMinMaxVarsGradient(4), gradients, DY, X, *ONE),
    stepped(ops.FakeQuantWithMinMaxVarsPerChannelGradient(4), gradients, DY, X, *EACH),
    stepped(
        ops.FakeQuantPerLayer(4, symmetric=True, narrow_range=True),
        lambda x, _, high: quantize(x, -high, high, 14),
        *(X, *ONE),
    ),
    stepped(ops.FakeQuantPerChannel(4), quantize, X, *EACH),
    stepped(ops.FakeQuantPerLayerGrad(4), lambda *x: gradients(*x)[0], DY, X, *ONE),
    stepped(ops.FakeQuantPerChannelGrad(4), lambda *x: gradients(*x)[0], DY, X, *EACH),
    stepped(
        ops.MinMaxUpdatePerLayer(),
        lambda x, *_: (np.zeros(1), x.max().reshape(1)),
        *(positive(5, 3), *ONE),
    ),
    stepped(
        ops.MinMaxUpdatePerChannel(True, 0.5),
        lambda x, low, high: ((x.min(0) + low).clip(max=0) / 2, (x.max(0) + high).clip(0) / 2),
        *(X, *EACH),
    ),
    *(
        row(
            ops.BatchNormFold(freeze_bn=10),
            in_float64(fold),
            *(BATCH, SOME, SIZES, step),
            assigns=(1, 2),
            **LOOSE,
        )
        for step in STEPS
    ),
    row(
        ops.BatchNormFoldGrad(freeze_bn=10),
        in_float64(fold_gradient),
        *(SOME, SOME, BATCH, SOME, SIZES, STEPS[0]),
        **LOOSE,
    ),
    row(ops.CorrectionMul(1), correct_weights, X, SIZES, SIZES, gradient=(0, 1)),
    row(
        ops.CorrectionMulGrad(1),
        in_torch(pullback(correct_weights, 2)),
        *(DY, X, SIZES, SIZES),
        gradient=(0, 1, 2),
        **LOOSE,
    ),
    *(
        row(
            ops.BatchNormFold2(10),
            in_float64(correct_result),
            *(BATCH, SOME, SOME, SIZES, SOME, SIZES, SOME, step),
            gradient=(0, 1, 2, 3, 4),
            **LOOSE,
        )
        for step in STEPS
    ),
    row(
        ops.BatchNormFold2Grad(10),
        in_torch(correction_gradients),
        *(BATCH, BATCH, SOME, SIZES, SOME, SIZES, SOME, STEPS[0]),
        gradient=(0, 1, 2),
        order=1,
        **LOOSE,
    ),
    row(ops.BNTrainingReduce(), lambda x: (x.sum(OTHERS), (x * x).sum(OTHERS)), BATCH),
    row(
        ops.BNTrainingUpdate(data_format="NHWC"),
        in_float64(normalize),
        *(values(5, 2, 4, 3), SOME, between(20, 40, 3), SOME, SOME, SOME, SIZES),
        assigns=(5, 6),
        **LOOSE,
    ),
]
