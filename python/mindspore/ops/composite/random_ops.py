"""Random tensors.

Each call gives new values. Calls with one `seed` share a sequence, which `set_seed` restarts.
"""

from collections.abc import Sequence
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._generators import shared
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor


def _draw(name: str, seed: int | None, *inputs: Any) -> Tensor:
    if not isinstance(seed, int | None) or isinstance(seed, bool):
        raise TypeError(f"{name}: 'seed' is {seed!r}; expected an int or None.")
    if seed is not None and seed < 0:
        raise ValueError(f"{name}: 'seed' is {seed}; expected 0 or more.")
    return apply(name, *inputs, shared[seed or 0])


def normal(
    shape: Sequence[int], mean: Tensor | float, stddev: Tensor | float, seed: int | None = None
) -> Tensor:
    """Standard normal values of that shape, times `stddev` plus `mean`, which broadcast."""
    return _draw("StandardNormal", seed, shape) * stddev + mean


def laplace(
    shape: Sequence[int],
    mean: Tensor | float,
    lambda_param: Tensor | float,
    seed: int | None = None,
) -> Tensor:
    """Values of density exp(-|x - mean| / lambda_param) / (2 * lambda_param)."""
    return _draw("StandardLaplace", seed, shape) * lambda_param + mean


def uniform(
    shape: Sequence[int],
    minval: Tensor | float,
    maxval: Tensor | float,
    seed: int | None = None,
    dtype: mstype.Type = mstype.float32,
) -> Tensor:
    """Values from `minval` up to but not `maxval`. As int32, each bound is one number."""
    if dtype not in (mstype.int32, mstype.float32):
        raise TypeError(f"uniform: 'dtype' is {dtype}; expected Int32 or Float32.")
    for name, bound in ("minval", minval), ("maxval", maxval):
        if isinstance(bound, Tensor) and bound.dtype != dtype:
            raise TypeError(f"uniform: {name!r} is {bound.dtype}; expected {dtype}, as 'dtype' is.")
    if dtype == mstype.int32:
        return _draw("UniformInt", seed, shape, minval, maxval)
    return _draw("UniformReal", seed, shape) * (maxval - minval) + minval


def gamma(
    shape: Sequence[int], alpha: Tensor | float, beta: Tensor | float, seed: int | None = None
) -> Tensor:
    """Values from the gamma distribution of shape `alpha` and scale `beta`."""
    return _draw("Gamma", seed, shape, alpha, beta)


def poisson(shape: Sequence[int], mean: Tensor | float, seed: int | None = None) -> Tensor:
    """int32 counts from Poisson's distribution."""
    return _draw("Poisson", seed, shape, mean)


def multinomial(
    inputs: Tensor, num_sample: int, replacement: bool = True, seed: int | None = None
) -> Tensor:
    """int32 indices into each row of `inputs`, drawn in proportion to its weights."""
    if not isinstance(replacement, bool):
        raise TypeError(f"multinomial: 'replacement' is {replacement!r}; expected a bool.")
    name = "Multinomial" if replacement else "Multinomial without replacement"
    return _draw(name, seed, inputs, num_sample)
