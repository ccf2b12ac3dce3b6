"""Sample data, ways to run a function, and comparisons."""

import math
import os
import subprocess
import sys
import textwrap
import warnings

import ml_dtypes
import numpy as np
import pytest

from mindspore import Tensor, ms_function, nn

NAN, INF = np.nan, np.inf
# `make test-exchange` asks for full sizes and counts.
IS_LONG = os.environ.get("PORCINI_LONG_TESTS") == "1"

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32", "float64")
COMPLEX = ("complex64", "complex128")
INTEGERS = SIGNED + UNSIGNED
REALS = INTEGERS + FLOATS
NUMBERS = REALS + COMPLEX
ALL = BOOL + NUMBERS

# What a wrong argument may raise. SystemError and the like would be the framework's own fault.
REFUSALS = (TypeError, ValueError, LookupError, RuntimeError, MemoryError, OverflowError)


def f32(values):
    return np.array(values, np.float32)


def ramp(*shape, dtype="float32"):
    return np.arange(math.prod(shape)).reshape(shape).astype(dtype)


def sample(shape, dtype="float32", seed=0):
    """Small multiples of a quarter, or small integers: many tie, and their sums are exact."""
    real, imaginary = np.random.default_rng(seed).integers(-8, 9, (2, *shape))
    if dtype in COMPLEX:
        return np.array((real + 1j * imaginary) / 4, dtype)
    if dtype in FLOATS:
        return np.array(real / 4).astype(dtype)
    return np.array(real > 0 if dtype in BOOL else abs(real) if dtype in UNSIGNED else real, dtype)


def extremes(dtype):
    """The values at which arithmetic in a dtype goes wrong, and a few ordinary ones."""
    if dtype in BOOL:
        return np.array([False, True])
    if dtype in COMPLEX:
        return np.array([0, 1, -1j, 2.5 - 3j, -0.5 + 0.25j], dtype)
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        values = {limits.min, limits.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, limits.max - 1, limits.max}
        return np.array(sorted(x for x in values if x >= limits.min), dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = [0.0, float(limits.smallest_subnormal), 0.5, 1, 1.5, 2.5, 7, float(limits.max), INF]
    return np.array([NAN, *sizes, *(-x for x in sizes)]).astype(dtype)


def boxes(count, dtype="float32", seed=0):
    corner, size = np.random.default_rng(seed).integers(-8, 300, (2, count, 2))
    return np.hstack([corner, corner + abs(size)]).astype(dtype)


class Apply(nn.Cell):
    """A function as a cell."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *inputs):
        return self.function(*inputs)


def as_tensors(tree):
    if isinstance(tree, list):
        return [as_tensors(item) for item in tree]
    return Tensor(tree) if isinstance(tree, np.ndarray) else tree


def as_arrays(tree):
    if isinstance(tree, tuple | list):
        return tuple(map(as_arrays, tree))
    return tree.asnumpy() if isinstance(tree, Tensor) else tree


def leaves(tree):
    if isinstance(tree, tuple | list):
        return [leaf for item in tree for leaf in leaves(item)]
    return [] if tree is None else [tree]


def eager(function, *inputs):
    return as_arrays(function(*map(as_tensors, inputs)))


def compiled(function, *inputs):
    """Runs it as a graph. Falling back to eager execution is an error."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*runs eagerly instead")
        return eager(ms_function(lambda *each: function(*each)), *inputs)  # noqa: PLW0108


def run(function, *inputs):
    """The result, on which both modes must agree bit for bit."""
    result = eager(function, *inputs)
    assert _bits(compiled(function, *inputs)) == _bits(result), "the modes disagree"
    return result


def _bits(tree):
    if isinstance(tree, tuple):
        return tuple(map(_bits, tree))
    return (tree.dtype, tree.shape, tree.tobytes()) if isinstance(tree, np.ndarray) else tree


def refusal(kind, function, *inputs):
    """The message of the error of class `kind`, which must be the same in both modes."""
    messages = []
    for runner in eager, compiled:
        with pytest.raises(kind) as caught:
            runner(function, *inputs)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
    return messages[0]


def assert_same(got, want, ulps=0):
    """Shape, dtype and values agree, floats within `ulps` units in the last place. NaN is NaN."""
    if isinstance(want, tuple):
        for pair in zip(got, want, strict=True):
            assert_same(*pair, ulps)
        return
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"{got!r} is not like {want!r}"
    if want.dtype.name not in FLOATS + COMPLEX:
        np.testing.assert_array_equal(got, want)
        return
    limits = ml_dtypes.finfo(want.dtype)
    wide = np.complex128 if want.dtype.name in COMPLEX else np.float64
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            got.astype(wide),
            want.astype(wide),
            rtol=ulps * float(limits.eps),
            atol=ulps * float(limits.smallest_subnormal),
        )


def python(*arguments, **environment):
    """Runs another interpreter to its end. It is allowed to fall back to the CPU."""
    inherited = {name: value for name, value in os.environ.items() if name != "PORCINI_REQUIRE_GPU"}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def output_of(program, **environment):
    """What a program prints. It must succeed."""
    done = python("-c", textwrap.dedent(program), **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout
