"""Functions that draw random numbers. Calls with one seed share a sequence."""

from collections.abc import Sequence
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import axis_of, require
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.composite.random_ops import _draw, gamma, poisson, uniform


def _extents(shape: Any) -> tuple[int, ...]:
    return tuple(map(int, shape))


def standard_normal(shape: Sequence[int], seed: int = 0, seed2: int = 0) -> Tensor:
    """Draws from the normal distribution with mean 0 and deviation 1."""
    return _draw("StandardNormal", seed2 or seed, shape)


def standard_laplace(shape: Sequence[int], seed: int = 0, seed2: int = 0) -> Tensor:
    """Draws from the Laplace distribution with mean 0 and scale 1."""
    return _draw("StandardLaplace", seed2 or seed, shape)


def random_gamma(shape: Any, alpha: Tensor, seed: int = 0, seed2: int = 0) -> Tensor:
    """`shape` draws for each element of `alpha`, whose axes come last."""
    drawn = gamma(_extents(shape) + alpha.shape, alpha.astype(mstype.float32), 1.0, seed2 or seed)
    return drawn.astype(alpha.dtype)


def random_poisson(
    shape: Any, rate: Tensor, seed: int | None = None, dtype: mstype.Type = mstype.float32
) -> Tensor:
    """`shape` draws for each element of `rate`, whose axes come last."""
    return poisson(_extents(shape) + rate.shape, rate.astype(mstype.float32), seed).astype(dtype)


def random_categorical(
    logits: Tensor, num_sample: int, seed: int = 0, dtype: mstype.Type = mstype.int64
) -> Tensor:
    """See `RandomCategorical`."""
    return _draw("RandomCategorical", seed, logits, num_sample, 0).astype(dtype)


def bernoulli(x: Tensor, p: Tensor | float = 0.5, seed: int = -1) -> Tensor:
    """See `Bernoulli`."""
    return _draw("Bernoulli", max(seed, 0), x, p)


def uniform_candidate_sampler(
    true_classes: Tensor, *args: Any, **kwargs: Any
) -> tuple[Tensor, ...]:
    """See `UniformCandidateSampler`, whose attributes are the other arguments."""
    return P.UniformCandidateSampler(*args, **kwargs)(true_classes)


def random_shuffle(x: Tensor, seed: int = 0, seed2: int = 0) -> Tensor:
    """The entries of axis 0 in a random order."""
    keys = uniform((len(x),), 0, 2**31 - 1, seed2 or seed, mstype.int32)
    return x[apply("Sort", keys)[1]]


def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, dim: int = -1) -> Tensor:
    """A softened draw of one class. With `hard` it is one-hot, with the soft one's gradient."""
    require("gumbel_softmax", tau > 0, "more than 0", tau=tau)
    dim = axis_of("gumbel_softmax", dim, logits.ndim, "dim")
    noise = -apply("Log", -apply("Log", uniform(logits.shape, 0.0, 1.0)))
    soft = apply("Softmax", (logits + noise.astype(logits.dtype)) / tau, axis=dim)
    if not hard:
        return soft
    on, off = Tensor(1, soft.dtype), Tensor(0, soft.dtype)
    hot = apply("OneHot", soft.argmax(dim), soft.shape[dim], on, off, axis=dim)
    return hot + (soft - apply("StopGradient", soft))


def dropout(x: Tensor, p: float = 0.5, seed0: int = 0, seed1: int = 0) -> tuple[Tensor, ...]:
    """See `Dropout`; here `p` is the share that is dropped."""
    return P.Dropout(1.0 - p, seed0, seed1)(x)


def dropout2d(x: Tensor, p: float = 0.5) -> tuple[Tensor, ...]:
    """See `Dropout2D`; here `p` is the share that is dropped."""
    return P.Dropout2D(1.0 - p)(x)


def dropout3d(x: Tensor, p: float = 0.5) -> tuple[Tensor, ...]:
    """See `Dropout3D`; here `p` is the share that is dropped."""
    return P.Dropout3D(1.0 - p)(x)
