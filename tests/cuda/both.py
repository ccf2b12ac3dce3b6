"""Runs the same work on the GPU and on the CPU."""

import ml_dtypes  # noqa: F401 (it gives NumPy the name "bfloat16")
import numpy as np
from numpy.testing import assert_allclose

from mindspore import Tensor, context, ops


def on_both(work):
    """What `work` returns on each. It must leave no tensor to be read later."""
    results = []
    for target in "CPU", "GPU":
        context.set_context(device_target=target)
        results.append(work())
    return results[::-1]


def with_gradients(function):
    """Its result, and the inputs' gradients for a weighting of that in which neighbours differ."""

    def run(*inputs):
        result = function(*inputs)
        weights = (np.arange(result.size) % 5 - 2).reshape(result.shape)
        gradient = ops.GradOperation(get_all=True, sens_param=True)(function)
        return result, *gradient(*inputs, Tensor(weights).astype(result.dtype))

    return run


def assert_agree(function, *arrays, tolerance=0.0):
    def work():
        results = function(*map(Tensor, arrays))
        return [each.asnumpy() for each in (results if isinstance(results, tuple) else [results])]

    for got, expected in zip(*on_both(work), strict=True):
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        wide = np.complex128 if got.dtype.kind == "c" else np.float64
        assert_allclose(got.astype(wide), expected.astype(wide), rtol=tolerance, atol=tolerance)


def whole_numbers(shape, dtype="float32", most=3):
    """They tie often, and their sums are exact in any order."""
    return np.random.default_rng(shape).integers(-most, most + 1, size=shape).astype(dtype)


def reals(shape, dtype="float32"):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)
