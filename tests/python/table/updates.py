"""Optimizer updates. Each oracle gives the new state, from the formula of its paper."""

import numpy as np

from mindspore import ops
from table.row import exactly, in_float64, positive, row, values

LR, L1, L2, RHO, MOMENTUM, EPSILON = 0.5, 0.25, 0.125, 0.75, 0.625, 0.01
ANY, SQUARES = values(5, 3), positive(5, 3)
POWERS, BETAS = (0.5, 0.25), (RHO, MOMENTUM)
# One repeats, and two are out of range.
ROWS_NAMED = np.int32([3, 0, 3, 9, -1, 4])
SOME = (values(6, 3), ROWS_NAMED)


def shrink(x, by):
    return np.sign(x) * np.maximum(abs(x) - by, 0)


def average(old, latest, decay=RHO):
    return decay * old + (1 - decay) * latest


def proximal(w, g, rate=LR):
    return (shrink(w - rate * g, rate * L1) / (1 + rate * L2),)


def momentum(w, a, g, nesterov=False):
    a = MOMENTUM * a + g
    return w - LR * (g + MOMENTUM * a if nesterov else a), a


def keras(w, a, g):
    a = MOMENTUM * a - LR * g
    return w + MOMENTUM * a - LR * g, a


def sgd(w, g, a, fresh):
    g = g + L2 * w
    a = np.where(fresh > 0, g, MOMENTUM * a + (1 - L1) * g)
    return w - LR * a, a, np.zeros_like(fresh)


def signed(factor):
    def rule(w, m, g):
        return w - LR * factor(L1 * np.sign(g) * np.sign(average(m, g))) * g, average(m, g)

    return rule


def adagrad(w, a, g, epsilon=0):
    return w - LR * g / (np.sqrt(a + g * g) + epsilon), a + g * g


def adagrad_v2(*arrays):
    return adagrad(*arrays, EPSILON)


def proximal_adagrad(w, a, g):
    return *proximal(w, g, LR / np.sqrt(a + g * g)), a + g * g


def dual_averaging(_, total, squares, g):
    total, squares = total + g, squares + g * g
    return -LR * shrink(total, 3 * L1) / (3 * L2 * LR + np.sqrt(squares)), total, squares


def adadelta(w, a, u, g):
    a = average(a, g * g)
    change = np.sqrt(u + EPSILON) / np.sqrt(a + EPSILON) * g
    return w - LR * change, a, average(u, change**2)


def rmsprop(w, s, m, g, mean=0):
    s = average(s, g * g)
    m = MOMENTUM * m + LR * g / np.sqrt(s - mean**2 + EPSILON)
    return w - m, s, m


def centered(w, mean, s, m, g):
    w, s, m = rmsprop(w, s, m, g, average(mean, g))
    return w, average(mean, g), s, m


def ftrl(w, n, z, g, shrinkage=0):
    new = n + g * g
    z = z + g + 2 * shrinkage * w - (np.sqrt(new) - np.sqrt(n)) / LR * w
    return -shrink(z, L1) / (np.sqrt(new) / LR + 2 * L2), new, z


def adam(w, m, v, g, nesterov=False, peak=0):
    m, v = average(m, g), average(v, g * g, MOMENTUM)
    direction = (average(m, g) if nesterov else m) / (np.sqrt(np.maximum(v, peak)) + EPSILON)
    return w - LR * np.sqrt(1 - POWERS[1]) / (1 - POWERS[0]) * direction, m, v


def amsgrad(w, m, v, peak, g):
    w, m, v = adam(w, m, v, g, peak=peak)
    return w, m, v, np.maximum(v, peak)


def adamw(w, m, v, g):
    _, m, v = adam(w, m, v, g)
    return w - LR * (m / (np.sqrt(v) + EPSILON) + L2 * w), m, v


def adamax(w, m, v, g):
    m, v = average(m, g), np.maximum(MOMENTUM * v, abs(g))
    return w - LR / (1 - POWERS[0]) * m / (v + EPSILON), m, v


def by_rows(rule, lazy=True):
    def oracle(*arrays):
        *state, g, rows = arrays
        valid = (rows >= 0) & (rows < len(state[0]))
        dense = np.zeros_like(state[0])
        np.add.at(dense, rows[valid], g[valid])
        moves = np.isin(np.arange(len(dense)), rows)[:, None] | (not lazy)
        return [np.where(moves, *pair) for pair in zip(rule(*state, dense), state, strict=True)]

    return oracle


def update(operator, rule, *arguments, assigns, results=None, **options):
    """`assigns` may be a count. The results are that many of the rule's values, or all."""
    assigns = tuple(range(assigns)) if isinstance(assigns, int) else assigns

    def oracle(*arrays):
        new = rule(*arrays)
        return *new[:results], *new[-len(assigns) :]

    return row(operator, in_float64(oracle), *arguments, assigns=assigns, loose=("nan",), **options)


def adafactor(g, w, mean, rows, columns, squares):
    if w.ndim > 1:
        rows = average(rows, (g * g + EPSILON).mean(1), MOMENTUM)
        columns = average(columns, (g * g + EPSILON).mean(0), MOMENTUM)
        step = g / np.sqrt(np.outer(rows, columns) / rows.mean())
    else:
        squares = average(squares, g * g + EPSILON, MOMENTUM)
        step = g / np.sqrt(squares)
    mean = average(mean, step / max(1, np.sqrt((step**2).mean()) / L1))
    w = w - LR * max(L2, np.sqrt((w * w).mean())) * (mean + L2 * w)
    return w, mean, rows, columns, squares


def lamb_direction(g, v, m, w):
    _, m, v = adam(w, m, v, g)
    return m / (1 - RHO**3) / (np.sqrt(v / (1 - MOMENTUM**3)) + EPSILON) + L2 * w, v, m


ADAM = (ANY, ANY, SQUARES, *POWERS, LR, *BETAS, EPSILON)
ADAMW = (ANY, ANY, SQUARES, LR, *BETAS, EPSILON, L2, ANY)
FTRL = (ANY, SQUARES, ANY)
FACTOR = ((EPSILON, L2), L1, *BETAS, L2, LR)

ROWS = [
    update(ops.ApplyGradientDescent(), lambda w, g: (w - LR * g,), ANY, LR, ANY, assigns=1),
    update(ops.ApplyProximalGradientDescent(), proximal, ANY, LR, L1, L2, ANY, assigns=1),
    update(
        ops.ApplyMomentum(),
        lambda w, a, _, g: momentum(w, a, g),
        *(ANY, ANY, exactly([LR]), ANY, MOMENTUM),
        assigns=2,
        results=1,
        dtypes=("float16", "float32"),
    ),
    update(
        ops.ApplyMomentum(use_nesterov=True, gradient_scale=2.0),
        lambda w, a, g: momentum(w, a, 2 * g, nesterov=True),
        *(ANY, ANY, LR, ANY, MOMENTUM),
        assigns=2,
        results=1,
    ),
    update(
        ops.FusedWeightScaleApplyMomentum(),
        lambda w, a, g: momentum(w, a, (g + L2 * w) * L1),
        *(L2, L1, ANY, ANY, LR, ANY, MOMENTUM),
        assigns=2,
        results=1,
    ),
    update(ops.ApplyKerasMomentum(False, True), keras, ANY, ANY, LR, ANY, MOMENTUM, assigns=2),
    update(ops.SGD(L1, L2), sgd, ANY, ANY, LR, ANY, MOMENTUM, ANY, assigns=(0, 2, 3), results=1),
    update(ops.ApplyAddSign(), signed(lambda x: L2 + x), ANY, ANY, LR, L2, L1, RHO, ANY, assigns=2),
    update(ops.ApplyPowerSign(), signed(np.exp), ANY, ANY, LR, 1, L1, RHO, ANY, assigns=2),
    update(ops.ApplyAdagrad(), adagrad, ANY, SQUARES, LR, ANY, assigns=2),
    update(ops.ApplyAdagradV2(EPSILON), adagrad_v2, ANY, SQUARES, LR, ANY, assigns=2),
    update(ops.ApplyProximalAdagrad(), proximal_adagrad, ANY, SQUARES, LR, L1, L2, ANY, assigns=2),
    update(ops.ApplyAdagradDA(), dual_averaging, ANY, ANY, SQUARES, ANY, LR, L1, L2, 3, assigns=3),
    update(ops.ApplyAdadelta(), adadelta, ANY, SQUARES, SQUARES, LR, RHO, EPSILON, ANY, assigns=3),
    update(
        ops.ApplyRMSProp(),
        rmsprop,
        *(ANY, SQUARES, ANY, LR, ANY, RHO, MOMENTUM, EPSILON),
        assigns=3,
        results=1,
    ),
    update(
        ops.ApplyCenteredRMSProp(),
        centered,
        *(ANY, exactly(np.full((5, 3), 0.25)), SQUARES, ANY, ANY, LR, RHO, MOMENTUM, EPSILON),
        assigns=4,
        results=1,
    ),
    update(ops.ApplyFtrl(), ftrl, *FTRL, ANY, LR, L1, L2, -0.5, assigns=3, results=1),
    update(ops.Adam(), adam, *ADAM, ANY, assigns=3),
    update(ops.Adam(use_nesterov=True), lambda *x: adam(*x, nesterov=True), *ADAM, ANY, assigns=3),
    update(ops.AdamNoUpdateParam(), lambda *x: adam(0, *x), *ADAM[1:], ANY, assigns=2, results=1),
    update(ops.AdamWeightDecay(), adamw, *ADAMW, assigns=3),
    update(
        ops.FusedCastAdamWeightDecay(), lambda *x: adamw(*x[:3], x[3] / 4), *ADAMW, 4.0, assigns=3
    ),
    update(
        ops.ApplyAdamWithAmsgrad(*BETAS, EPSILON),
        amsgrad,
        *(ANY, ANY, SQUARES, SQUARES, *POWERS, LR, ANY),
        assigns=4,
    ),
    update(ops.ApplyAdaMax(), adamax, *ADAM[:4], *ADAM[5:], ANY, assigns=3),
    # By rows.
    update(
        ops.SparseApplyAdagrad(LR),
        by_rows(adagrad),
        *(ANY, SQUARES, *SOME),
        assigns=2,
        dtypes=("float16", "float32"),
    ),
    update(
        ops.SparseApplyAdagradV2(LR, EPSILON), by_rows(adagrad_v2), ANY, SQUARES, *SOME, assigns=2
    ),
    *(
        update(kind(), by_rows(proximal_adagrad), ANY, SQUARES, LR, L1, L2, *SOME, assigns=2)
        for kind in (ops.SparseApplyProximalAdagrad, ops.FusedSparseProximalAdagrad)
    ),
    update(
        ops.SparseApplyAdadelta(EPSILON),
        by_rows(adadelta),
        *(ANY, SQUARES, SQUARES, LR, RHO, *SOME),
        assigns=3,
    ),
    update(
        ops.SparseApplyRMSProp(RHO, MOMENTUM, EPSILON),
        by_rows(rmsprop),
        *(ANY, SQUARES, ANY, LR, *SOME),
        assigns=3,
    ),
    *(
        update(kind(LR, L1, L2, -0.5), by_rows(ftrl), *FTRL, *SOME, assigns=3)
        for kind in (ops.SparseApplyFtrl, ops.FusedSparseFtrl)
    ),
    update(
        ops.SparseApplyFtrlV2(LR, L1, L2, RHO, -0.5),
        by_rows(lambda *x: ftrl(*x, RHO)),
        *(*FTRL, *SOME),
        assigns=3,
    ),
    update(ops.FusedSparseAdam(), by_rows(adam, lazy=False), *ADAM, *SOME, assigns=3),
    update(ops.FusedSparseLazyAdam(), by_rows(adam), *ADAM, *SOME, assigns=3),
    # With norms.
    update(
        ops.FusedAdaFactor(True, True, True),
        adafactor,
        *(*FACTOR, ANY, ANY, ANY, positive(5), positive(3), positive(1)),
        assigns=(1, 2, 3, 4, 5),
        results=1,
    ),
    update(
        ops.FusedAdaFactorWithGlobalNorm(True, True, True),
        lambda g, *state: adafactor(g / 4, *state),
        *(*FACTOR, values(5), values(5), values(5), positive(1), positive(1), positive(5), 4.0),
        assigns=(1, 2, 3, 4, 5),
        results=1,
    ),
    update(
        ops.LambApplyOptimizerAssign(),
        lamb_direction,
        *(ANY, SQUARES, ANY, ANY, RHO, 1 - RHO, MOMENTUM, 1 - MOMENTUM, EPSILON, 3, 1, L2),
        assigns=(1, 2),
    ),
    update(
        ops.LambApplyWeightAssign(),
        lambda u, w: (w - LR * u * 3 / 4,),
        *(3.0, 4.0, LR, ANY, ANY),
        assigns=(1,),
    ),
    row(
        ops.LARSUpdate(EPSILON, L1, use_clip=True),
        lambda w, g: (g + L2 * w) * (L1 * 3 / (2 + L2 * 3 + EPSILON) / LR),
        *(ANY, ANY, 9.0, 4.0, L2, LR),
    ),
    row(
        ops.ClipGradNorm(1),
        lambda x, limit, by: x * limit / np.maximum(np.linalg.norm(x, axis=1)[:, None], limit * by),
        *(ANY, exactly([0.7]), exactly([2])),
        loose=("nan",),
    ),
]
