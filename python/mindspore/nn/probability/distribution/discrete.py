"""Distributions over whole numbers. Each rounds a value down."""

import math
from typing import Any

import numpy as np

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer.math import IGamma
from mindspore.nn.probability.distribution.distribution import (
    Distribution,
    Shape,
    expm1,
    lgamma,
    log1p,
    xlogy,
)


class _OfChances(Distribution):
    _dtypes = mstype.int_type + mstype.uint_type + mstype.float_type

    def __init__(self, seed: int | None, dtype: mstype.Type, name: str, probs: Any) -> None:
        super().__init__(seed, dtype, name, probs=probs)
        if probs is not None:
            is_chance = ops.logical_and(self.probs >= 0, self.probs <= 1)
            self._require("probs", probs, is_chance, "numbers from 0 to 1")


def _coin_entropy(p: Tensor) -> Any:
    return -xlogy(p, p) - xlogy(1 - p, 1 - p)


def _coin_divergence(q: Tensor, p: Tensor) -> Any:
    return xlogy(p, p / q) + xlogy(1 - p, (1 - p) / (1 - q))


class Bernoulli(_OfChances):
    """1 with probability `probs`, and otherwise 0. A fraction counts as a soft label in `prob`."""

    def __init__(
        self,
        probs: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.int32,
        name: str = "Bernoulli",
    ) -> None:
        super().__init__(seed, dtype, name, probs=probs)

    def _log_prob(self, x: Tensor, p: Tensor) -> Any:
        # As in MindSpore, certainty is softened, so that a loss stays finite.
        p = ops.minimum(ops.maximum(p, 2.0**-23), 1 - 2.0**-23)
        return x * ops.log(p) + (1 - x) * log1p(-p)

    def _cdf(self, x: Tensor, p: Tensor) -> Any:
        return ops.select(x < 0, 0.0, ops.select(x < 1, 1 - p, 1.0))

    def _quantile(self, u: Tensor, p: Tensor) -> Any:
        return u >= 1 - p

    def _mean(self, p: Tensor) -> Any:
        return p

    def _mode(self, p: Tensor) -> Any:
        return (p > 0.5).astype(self.dtype)

    def _var(self, p: Tensor) -> Any:
        return p * (1 - p)

    def _entropy(self, p: Tensor) -> Any:
        return _coin_entropy(p)

    def _kl_loss(self, q: Tensor, p: Tensor) -> Any:
        return _coin_divergence(q, p)


class Geometric(_OfChances):
    """The number of failures before a success of probability `probs`."""

    def __init__(
        self,
        probs: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.int32,
        name: str = "Geometric",
    ) -> None:
        super().__init__(seed, dtype, name, probs=probs)

    def _log_prob(self, x: Tensor, p: Tensor) -> Any:
        return ops.select(x < 0, -math.inf, xlogy(ops.floor(x), 1 - p) + ops.log(p))

    def _cdf(self, x: Tensor, p: Tensor) -> Any:
        return ops.select(x < 0, 0.0, -expm1((ops.floor(x) + 1) * log1p(-p)))

    def _quantile(self, u: Tensor, p: Tensor) -> Any:
        return ops.floor(log1p(-u) / log1p(-p))

    def _mean(self, p: Tensor) -> Any:
        return (1 - p) / p

    def _mode(self, p: Tensor) -> Any:
        return ops.zeros(p.shape, self.dtype)

    def _var(self, p: Tensor) -> Any:
        return (1 - p) / ops.square(p)

    def _entropy(self, p: Tensor) -> Any:
        return _coin_entropy(p) / p

    def _kl_loss(self, q: Tensor, p: Tensor) -> Any:
        return _coin_divergence(q, p) / p


class Poisson(Distribution):
    """The number of events, of which `rate` are expected. `prob` does not round."""

    _dtypes, _positive = _OfChances._dtypes, ("rate",)

    def __init__(
        self,
        rate: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Poisson",
    ) -> None:
        super().__init__(seed, dtype, name, rate=rate)
        self._poisson, self._igamma = ops.Poisson(self.seed), IGamma()

    def _log_prob(self, x: Tensor, rate: Tensor) -> Any:
        return ops.select(x < 0, -math.inf, xlogy(x, rate) - lgamma(x + 1) - rate)

    def _cdf(self, x: Tensor, rate: Tensor) -> Any:
        return ops.select(x < 0, 0.0, 1 - self._igamma(ops.floor(abs(x)) + 1, rate))

    def _sample(self, shape: Shape, rate: Tensor) -> Any:
        return self._poisson(shape, rate)

    def _mean(self, rate: Tensor) -> Any:
        return rate

    def _var(self, rate: Tensor) -> Any:
        return rate

    def _mode(self, rate: Tensor) -> Any:
        return ops.floor(rate)


class Categorical(_OfChances):
    """A place along the last axis of `probs`. The mean and the variance keep that axis."""

    def __init__(
        self,
        probs: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.int32,
        name: str = "Categorical",
    ) -> None:
        super().__init__(seed, dtype, name, probs=probs)
        if probs is not None:
            self._check.that("probs", probs, self.probs.ndim > 0, "rank 1 or more")
            self._require("probs", probs, abs(self.probs.sum(-1) - 1) < 1e-3, "a sum of 1")

    def _at(self, x: Tensor, table: Tensor) -> Any:
        """The entry of each row for the nearest class to x."""
        shape = np.broadcast_shapes(x.shape, table.shape[:-1])
        places = ops.minimum(ops.maximum(x, 0.0), table.shape[-1] - 1).astype(mstype.int32)
        rows = ops.BroadcastTo((*shape, table.shape[-1]))(table)
        return ops.GatherD()(rows, -1, ops.BroadcastTo(shape)(places)[..., None]).reshape(shape)

    def _log_prob(self, x: Tensor, p: Tensor) -> Any:
        is_class = ops.logical_and(x > -1, x < p.shape[-1])
        return ops.select(is_class, ops.log(self._at(x, p)), math.nan)

    def _cdf(self, x: Tensor, p: Tensor) -> Any:
        return ops.select(x <= -1, 0.0, self._at(x, p.cumsum(-1)))

    def _sample(self, shape: Shape, p: Tensor) -> Any:
        draws = self._uniform(shape[:-1])[..., None]
        return (draws >= p.cumsum(-1)[..., :-1]).astype(mstype.int32).sum(-1)

    def _mean(self, p: Tensor) -> Any:
        return (p * Tensor(np.arange(p.shape[-1]), p.dtype)).sum(-1, keepdims=True)

    def _mode(self, p: Tensor) -> Any:
        return p.argmax(-1).astype(self.dtype)

    def _var(self, p: Tensor) -> Any:
        deviations = Tensor(np.arange(p.shape[-1]), p.dtype) - self._mean(p)
        return (p * ops.square(deviations)).sum(-1, keepdims=True)

    def _entropy(self, p: Tensor) -> Any:
        return -xlogy(p, p).sum(-1)

    def _kl_loss(self, q: Tensor, p: Tensor) -> Any:
        return (xlogy(p, p) - xlogy(p, q)).sum(-1)
