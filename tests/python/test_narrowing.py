"""A graph leaves out the entries that nothing reads, and gives the same values and gradients."""

import re

import numpy as np
import pytest
import torch
from support import INF, as_tensors, compiled, sample

import porcini
from mindspore import ops

SHAPE = (4, 8, 8)


def rows(x):
    return x.reshape(-1, 8)


def normalize(x):
    centred = x - x.mean(-1)[..., None]
    return centred / ((centred * centred).mean(-1)[..., None] + 1) ** 0.5


# Each takes a module, two earlier values of SHAPE and a square matrix, and gives another value.
STEPS = [
    lambda _m, x, y, _w: x + y,
    lambda _m, x, y, _w: x - y * 0.5,
    lambda m, x, y, _w: m.tanh(x) * y,
    lambda _m, x, y, _w: -x / (y * y + 1),
    lambda m, x, y, _w: m.maximum(x, y + 0.1),
    lambda _m, x, _y, w: x + w[0],
    lambda _m, x, y, _w: x * y[:, :1],
    lambda m, x, _y, w: m.matmul(rows(x), w).reshape(SHAPE) / 4,
    lambda m, x, y, _w: m.matmul(x, y) / 4,
    lambda _m, x, _y, _w: normalize(x),
    lambda _m, x, y, _w: x + y.mean(1)[:, None],
    lambda m, x, _y, _w: x.softmax(-1) if m is torch else ops.Softmax()(x),
    lambda _m, x, _y, _w: x.swapaxes(1, 2),
    lambda _m, x, _y, _w: x.reshape(8, 4, 8).swapaxes(0, 1),
    lambda m, x, _y, _w: x.flip(1) if m is torch else x[:, ::-1],
    lambda _m, x, _y, _w: x.cumsum(1) / 4,
]
READS = [
    lambda x: x[:, 0],
    lambda x: x[:, -1],
    lambda x: x[1],
    lambda x: x[..., 2:5],
    lambda x: x[::2, 1::3],
    lambda x: x[3, 7, 7],
    lambda x: rows(x)[5:11],
    lambda x: x[:, 1:5][:, ::2],
    lambda x: x[:, 2] * x[:, 4],
    lambda x: x[:, :0],
]


@pytest.mark.parametrize("seed", range(150))
def test_a_random_network_that_is_read_in_part(seed):
    random = np.random.default_rng(seed)
    inputs = [random.standard_normal(shape, np.float32) for shape in (SHAPE, SHAPE, (8, 8))]
    steps = [(random.choice(STEPS), random.integers(1, 3)) for _ in range(random.integers(1, 8))]
    reads = random.choice(READS, random.integers(1, 3))

    def loss(module, x, y, w):
        values = [x, y]
        for step, back in steps:
            values.append(step(module, values[-1], values[-back], w))
        parts = [module.sin(read(values[-1 - i])).sum() for i, read in enumerate(reads)]
        return sum(parts) + (x * y * w).mean()

    def value_and_slopes(*each):
        slopes = ops.GradOperation(get_all=True)(lambda *own: loss(ops, *own))(*each)
        return loss(ops, *each), *slopes

    theirs = [torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in inputs]
    total = loss(torch, *theirs)
    want = total.detach(), *torch.autograd.grad(total, theirs)
    for ours, wanted in zip(compiled(value_and_slopes, *inputs), want, strict=True):
        np.testing.assert_allclose(ours, wanted, rtol=1e-4, atol=1e-4)


def last_place(x, first, second):
    hidden = ops.GeLU()(ops.matmul(rows(x), first))
    return normalize(x + ops.matmul(hidden, second).reshape(x.shape))[:, -1].sum()


def test_the_other_places_are_left_out_of_both_passes():
    inputs = as_tensors([sample((3, 101, 8)), sample((8, 16)), sample((16, 8))])
    slopes = ops.GradOperation(get_all=True)(last_place)
    work = str(porcini.kernels(lambda *each: (last_place(*each), slopes(*each)[1:]), *inputs))
    assert "matmul" in work
    assert not re.search(r"\b(101|303|2424|4848)\b", work)


def test_an_infinity_that_nothing_reads_does_not_reach_the_weights():
    x = sample((4, 8))
    x[1:] = INF
    slope = ops.grad(lambda w, x: ops.matmul(x, w)[0].sum())
    np.testing.assert_array_equal(compiled(slope, sample((8, 3)), x), np.outer(x[0], np.ones(3)))


def test_a_zero_of_the_program_still_makes_a_nan_of_an_infinity():
    def padded_product(x, y):
        return ops.Pad(((0, 3),))(x) * y

    product = compiled(padded_product, np.ones(1, np.float32), np.full(4, INF, np.float32))
    np.testing.assert_array_equal(np.isnan(product), [False, True, True, True])
