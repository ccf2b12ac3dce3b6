"""Gradients of subscripts, at corners and in shards. The table checks each operator's own."""

import numpy as np
import pytest
from support import assert_same, boxes, eager, f32, run

import mindspore as ms
import porcini
from mindspore import Tensor, context, ops

ALL_INPUTS = ops.GradOperation(get_all=True)
PICKS = Tensor([[2, 0], [2, -1]])


def assigned(index):
    def function(x, value):
        x = x * 1
        x[index] = value
        return x

    return function


# name: (function, the shapes of its inputs)
CASES = {
    "Pow of a number": (lambda x: x**3 + 2**x, [(4,)]),
    "a strided block": (lambda x: x[::-2, None, 1:], [(5, 3)]),
    "two index tensors": (lambda x: x[PICKS, :, PICKS[0]], [(3, 2, 4)]),
    "assigning to a block": (assigned(np.s_[1:, ::2]), [(3, 4), (2,)]),
    "assigning at repeated indices": (assigned(PICKS), [(4, 3), (2, 2, 3)]),
}


def points(shapes, seed=0):
    """Away from zero, whole numbers and ties, where the functions have corners."""
    random = np.random.default_rng(seed)
    return [np.array(random.uniform(0.55, 0.95, s) * random.choice([-1, 1], s)) for s in shapes]


def energy(function):
    """A scalar that weighs every output element differently, and is not linear in them."""

    def total(*inputs):
        outputs = function(*inputs)
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return sum((ops.sin(y) * Tensor(points([y.shape], 7)[0])).sum() for y in outputs)

    return total


def differences(function, inputs, step=1e-6):
    slopes = [np.zeros_like(x) for x in inputs]
    for x, slope in zip(inputs, slopes, strict=True):
        for at in np.ndindex(x.shape):
            middle = x[at].copy()
            for sign in 1, -1:
                x[at] = middle + sign * step
                slope[at] += sign * eager(function, *inputs) / (2 * step)
            x[at] = middle
    return slopes


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("function", "shapes"), CASES.values(), ids=CASES)
def test_agrees_with_finite_differences(function, shapes, order):
    context.set_context(mode=context.PYNATIVE_MODE)
    total = energy(function if order == 1 else ALL_INPUTS(energy(function)))
    inputs = points(shapes)
    expected = differences(total, inputs)
    for got in eager(ALL_INPUTS(total), *inputs), eager(ms.ms_function(ALL_INPUTS(total)), *inputs):
        for pair in zip(got, expected, strict=True):
            np.testing.assert_allclose(*pair, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (ops.ReLU(), [-1, 0, 1], [0, 0, 1]),
        (ops.ReLU6(), [0, 3, 6], [0, 1, 0]),
        (ops.Abs(), [-2, 0, 2], [-1, 0, 1]),
        (ops.Sign(), [0], [0]),
        (ops.Sigmoid(), [-200, 0, 200], [0, 0.25, 0]),
        (ops.ReduceMax(), [4, 1, 4], [0.5, 0, 0.5]),
        (ops.ReduceProd(), [2, 0, 3], [0, 6, 0]),
        (ops.ReduceProd(), [0, 0, 3], [0, 0, 0]),
        (lambda x: ops.ArgMaxWithValue(1)(x)[1], [[4, 4, 4], [1, 6, 6]], [[1, 0, 0], [0, 1, 0]]),
        (lambda x: ops.unstack(x)[2], [5, 6, 7], [0, 0, 1]),
        (lambda x: x**0 + x**2, [0, -3], [0, -6]),
        (lambda x: ops.DivNoNan()(1, x), [0, 2], [0, -0.25]),
        (lambda x: x.astype(ms.float16) * 3, [1], [3]),
        (lambda x: x * ops.stop_gradient((x, 1))[0], [5], [5]),
        (lambda x: (x > 0, x.argmax()), [1, 2], [0, 0]),
        (lambda x: ops.gather(x, Tensor([9, 1]), 0), [1, 2], [0, 1]),
        (lambda x: ops.IOU()(x, x), boxes(2), np.zeros((2, 4))),
        (lambda x: x.sum(0), np.zeros((0, 3)), np.zeros((0, 3))),
    ],
)
def test_corners(function, x, expected):
    assert_same(run(ops.grad(function), f32(x)), f32(expected))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int32"])
def test_a_gradient_has_its_inputs_dtype(dtype):
    x = np.array([1, 2, 3]).astype(dtype)
    gradient = ops.grad(lambda x: x[Tensor([0, 0, 2])] * x)
    assert_same(run(gradient, x), np.array([4, 1, 6]).astype(dtype))


def test_complex_gradients_say_that_they_are_not_implemented():
    with pytest.raises(NotImplementedError, match="SquareGrad: the gradient of a complex64"):
        ops.grad(ops.square)(Tensor(np.complex64([1j])))


@pytest.mark.parametrize("parallel_mode", ["semi_auto_parallel", "auto_parallel"])
def test_a_sharded_gradient_is_the_one_device_gradient(parallel_mode):
    best = ops.ArgMaxWithValue(1).shard(((2, 4),))
    gradient = ALL_INPUTS(lambda x, w: best(x * w)[1][PICKS] * x.max())
    inputs = [Tensor(x) for x in points([(8, 16), (16,)])]
    expected = gradient(*inputs)
    context.set_auto_parallel_context(parallel_mode=parallel_mode, device_num=8)
    for pair in zip(porcini.simulate(gradient, *inputs), expected, strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-12)
