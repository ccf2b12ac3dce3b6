"""Distributions over an interval, or over the positive numbers."""

import math
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer.math import IGamma, LBeta
from mindspore.nn.probability.distribution.distribution import (
    Distribution,
    Shape,
    digamma,
    expm1,
    lgamma,
    log1p,
    xlogy,
)


class Uniform(Distribution):
    """Equal density from `low` up to `high`."""

    def __init__(
        self,
        low: Any = None,
        high: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Uniform",
    ) -> None:
        super().__init__(seed, dtype, name, low=low, high=high)
        if low is not None and high is not None:
            self._require("high", high, self.high > self.low, "numbers above 'low'")

    def _log_prob(self, x: Tensor, low: Tensor, high: Tensor) -> Any:
        return ops.select(ops.logical_and(low <= x, x <= high), -ops.log(high - low), -math.inf)

    def _cdf(self, x: Tensor, low: Tensor, high: Tensor) -> Any:
        return ops.minimum(ops.maximum((x - low) / (high - low), 0.0), 1.0)

    def _quantile(self, p: Tensor, low: Tensor, high: Tensor) -> Any:
        return low + p * (high - low)

    def _mean(self, low: Tensor, high: Tensor) -> Any:
        return (low + high) / 2

    def _var(self, low: Tensor, high: Tensor) -> Any:
        return ops.square(high - low) / 12

    def _entropy(self, low: Tensor, high: Tensor) -> Any:
        return ops.log(high - low)

    def _kl_loss(self, low_b: Tensor, high_b: Tensor, low: Tensor, high: Tensor) -> Any:
        is_inside = ops.logical_and(low_b <= low, high <= high_b)
        return ops.select(is_inside, ops.log((high_b - low_b) / (high - low)), math.inf)


class Exponential(Distribution):
    """The wait for an event that comes at `rate`."""

    _positive = ("rate",)

    def __init__(
        self,
        rate: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Exponential",
    ) -> None:
        super().__init__(seed, dtype, name, rate=rate)

    def _log_prob(self, x: Tensor, rate: Tensor) -> Any:
        return ops.select(x < 0, -math.inf, ops.log(rate) - rate * x)

    def _log_survival(self, x: Tensor, rate: Tensor) -> Any:
        return -rate * ops.maximum(x, 0.0)

    def _cdf(self, x: Tensor, rate: Tensor) -> Any:
        return -expm1(self._log_survival(x, rate))

    def _quantile(self, p: Tensor, rate: Tensor) -> Any:
        return -log1p(-p) / rate

    def _mean(self, rate: Tensor) -> Any:
        return 1 / rate

    def _mode(self, rate: Tensor) -> Any:
        return ops.zeros_like(rate)

    def _var(self, rate: Tensor) -> Any:
        return 1 / ops.square(rate)

    def _entropy(self, rate: Tensor) -> Any:
        return 1 - ops.log(rate)

    def _kl_loss(self, rate_b: Tensor, rate: Tensor) -> Any:
        return ops.log(rate / rate_b) + rate_b / rate - 1


class Gamma(Distribution):
    """The wait for `concentration` events that come at `rate`."""

    _positive = ("concentration", "rate")

    def __init__(
        self,
        concentration: Any = None,
        rate: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Gamma",
    ) -> None:
        super().__init__(seed, dtype, name, concentration=concentration, rate=rate)
        self._gamma, self._igamma = ops.Gamma(self.seed), IGamma()

    def _log_prob(self, x: Tensor, a: Tensor, rate: Tensor) -> Any:
        return xlogy(a - 1, x) - rate * x + a * ops.log(rate) - lgamma(a)

    def _cdf(self, x: Tensor, a: Tensor, rate: Tensor) -> Any:
        return self._igamma(a, rate * x)

    def _sample(self, shape: Shape, a: Tensor, rate: Tensor) -> Any:
        return self._gamma(shape, a, 1 / rate)

    def _mean(self, a: Tensor, rate: Tensor) -> Any:
        return a / rate

    def _mode(self, a: Tensor, rate: Tensor) -> Any:
        return ops.select(a > 1, (a - 1) / rate, math.nan)

    def _var(self, a: Tensor, rate: Tensor) -> Any:
        return a / ops.square(rate)

    def _entropy(self, a: Tensor, rate: Tensor) -> Any:
        return a - ops.log(rate) + lgamma(a) + (1 - a) * digamma(a)

    def _kl_loss(self, b: Tensor, rate_b: Tensor, a: Tensor, rate: Tensor) -> Any:
        ratio = rate_b / rate
        return (a - b) * digamma(a) + lgamma(b) - lgamma(a) - b * ops.log(ratio) + a * (ratio - 1)


class Beta(Distribution):
    """The share of the first of two gamma draws in their sum."""

    _positive = ("concentration1", "concentration0")

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Beta",
    ) -> None:
        super().__init__(
            seed, dtype, name, concentration1=concentration1, concentration0=concentration0
        )
        self._gamma, self._lbeta = ops.Gamma(self.seed), LBeta()

    def _log_prob(self, x: Tensor, a: Tensor, b: Tensor) -> Any:
        return xlogy(a - 1, x) + xlogy(b - 1, 1 - x) - self._lbeta(a, b)

    def _sample(self, shape: Shape, a: Tensor, b: Tensor) -> Any:
        first, second = (self._gamma(shape, each, ops.ones_like(each)) for each in (a, b))
        return first / (first + second)

    def _mean(self, a: Tensor, b: Tensor) -> Any:
        return a / (a + b)

    def _mode(self, a: Tensor, b: Tensor) -> Any:
        return ops.select(ops.minimum(a, b) > 1, (a - 1) / (a + b - 2), math.nan)

    def _var(self, a: Tensor, b: Tensor) -> Any:
        return a * b / (ops.square(a + b) * (a + b + 1))

    def _surprise(self, other_a: Tensor, other_b: Tensor, a: Tensor, b: Tensor) -> Any:
        """The cross entropy."""
        total = digamma(a + b)
        mean_log = (other_a - 1) * (digamma(a) - total) + (other_b - 1) * (digamma(b) - total)
        return self._lbeta(other_a, other_b) - mean_log

    def _entropy(self, a: Tensor, b: Tensor) -> Any:
        return self._surprise(a, b, a, b)

    def _kl_loss(self, other_a: Tensor, other_b: Tensor, a: Tensor, b: Tensor) -> Any:
        return self._surprise(other_a, other_b, a, b) - self._entropy(a, b)
