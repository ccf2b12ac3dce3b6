"""Holds a cell to a function in PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mindspore import ParameterTuple, Tensor, ops

torch = pytest.importorskip("torch")
F = torch.nn.functional


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def positive(*shape, seed=0):
    return abs(normal(*shape, seed=seed)) + np.float32(0.1)


def twin(array):
    """For PyTorch: float64 with a gradient, or int64."""
    if array.dtype.kind == "f":
        return torch.tensor(array, dtype=torch.float64, requires_grad=True)
    return torch.tensor(array, dtype=torch.int64)


def assert_close(got, want, name="", tolerance=2e-4):
    want = want.detach().numpy()
    assert got.shape == want.shape, name
    assert_allclose(got.asnumpy(), want, rtol=tolerance, atol=tolerance / 10, err_msg=name)


def assert_agrees(cell, oracle, *arrays):
    """In the result, and in the gradients of the first input and the trainable parameters.

    The oracle takes the inputs and then those parameters, which are first given random values.
    """
    weights = ParameterTuple(cell.trainable_params())
    for seed, weight in enumerate(weights):
        weight.set_data(Tensor(normal(*weight.shape, seed=seed + 1)))
    twins = [twin(each.asnumpy()) for each in weights]
    inputs, their_inputs = list(map(Tensor, arrays)), list(map(twin, arrays))
    want = oracle(*their_inputs, *twins)
    assert_close(cell(*inputs), want, "the result")

    seed = normal(*want.shape, seed=9)
    want.backward(torch.tensor(seed))
    grad = ops.GradOperation(get_all=True, get_by_list=True, sens_param=True)
    (first, *_), of_weights = grad(cell, weights)(*inputs, Tensor(seed))
    for got, theirs in zip((first, *of_weights), (their_inputs[0], *twins), strict=True):
        if theirs.requires_grad:
            assert_close(got, theirs.grad, "a gradient")
