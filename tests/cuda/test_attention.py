"""Attention is recognised however a program writes it, and then agrees with the CPU."""

import functools

import numpy as np
import pytest
from both import assert_agree, reals, with_gradients

import mindspore as ms
import porcini
from mindspore import Tensor, ms_function, nn, ops

pytestmark = pytest.mark.usefixtures("on_gpu")

scores, mix, softmax = ops.BatchMatMul(transpose_b=True), ops.BatchMatMul(), ops.Softmax()

# No two extents are equal: the batch, the heads, the queries, the keys and the width.
SHAPES = (2, 3, 5, 8), (2, 3, 16, 8), (2, 3, 16, 8)


@functools.cache
def bias(shape, dtype="float16"):
    return Tensor(np.where(reals(shape) > 1, -10000, reals(shape)).astype(dtype))


def plain(q, k, v):
    return mix(softmax(scores(q, k) * 0.3), v)


def in_float32(q, k, v):
    masked = (q / 2 @ k.swapaxes(2, 3)).astype(ms.float32) + bias((5, 16), "float32")
    return softmax(masked).astype(v.dtype) @ v


def with_weights(q, k, v):
    weights = softmax(scores(q, k))
    return mix(weights, v) + weights[..., :8]


FUSED = {
    "plain": plain,
    "a mask of keys": lambda q, k, v: mix(softmax(bias((2, 1, 1, 16)) + scores(q, k) / 3), v),
    "softmax in float32": in_float32,
    "three axes": lambda *x: plain(*(each[1] for each in x)),
    "transposed values": lambda q, k, v: scores(softmax(0.3 * scores(q, k)), v.swapaxes(2, 3)),
}
NOT_FUSED = {
    "the weights are read": with_weights,
    "the bias has a gradient": lambda q, k, v: mix(softmax(scores(q, k) + q[..., :1]), v),
    "along the queries": lambda q, k, v: mix(ops.Softmax(2)(scores(q, k)), v),
    "an odd length": lambda q, k, v: plain(q, k[:, :, 1:], v[:, :, 1:]),
    "narrower values": lambda q, k, v: plain(q, k, v[..., :4]),
}


def routines(function, *arrays):
    lines = porcini.kernels(function, *map(Tensor, arrays)).splitlines()
    return [line.split()[1] for line in lines if line.startswith("routine")]


@pytest.mark.parametrize("name", [*FUSED, *NOT_FUSED])
def test_each_spelling_and_its_gradients(name):
    inputs = [np.roll(reals(shape, "float16"), i) for i, shape in enumerate(SHAPES)]
    function = with_gradients((FUSED | NOT_FUSED)[name])
    if name in FUSED:
        assert routines(function, *inputs) == ["attention", "attention_gradient"]
    else:
        assert "attention_gradient" not in routines(function, *inputs)
    assert_agree(ms_function(function), *inputs, tolerance=3e-2)


def test_operands_may_start_at_any_element():
    def attend(x):
        return plain(*[x[1:].reshape(2, 8, 8)] * 3)

    x = reals(129, "bfloat16")
    assert routines(attend, x) == ["attention"]
    assert_agree(ms_function(attend), x, tolerance=5e-2)


@pytest.mark.parametrize(("rate", "fuses"), [(0.0, True), (0.1, False)])
def test_the_transformers_layer_fuses_without_dropout(rate, fuses):
    layer = nn.transformer.MultiHeadAttention(2, 8, 8, 16, 2, rate, rate).set_train()
    function = with_gradients(lambda x: layer(x, x, x, (x[..., :8] > 0).astype(x.dtype))[0])
    found = routines(function, reals((2, 8, 16), "float16"))
    assert [found.count(name) for name in ("attention", "attention_gradient")] == [fuses] * 2
