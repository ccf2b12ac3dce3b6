"""Distributions that shift a standard one by a location, and stretch it by a scale."""

import math
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.probability.distribution.distribution import (
    Distribution,
    Shape,
    expm1,
    lgamma,
    log1p,
)

_EULER = 0.5772156649015329
_softplus, _sigmoid, _erfc = ops.Softplus(), ops.Sigmoid(), ops.Erfc()


class _Located(Distribution):
    """A subclass defines its standard form: `_log_density`, `_below`, `_draw` and two constants."""

    _positive = ("scale", "sd")
    _variance: float
    _standard_entropy: float

    def _log_prob(self, x: Tensor, loc: Tensor, scale: Tensor) -> Any:
        return self._log_density((x - loc) / scale) - ops.log(scale)

    def _cdf(self, x: Tensor, loc: Tensor, scale: Tensor) -> Any:
        return self._below((x - loc) / scale)

    def _quantile(self, p: Tensor, loc: Tensor, scale: Tensor) -> Any:
        return loc + scale * self._draw(p)

    def _mode(self, loc: Tensor, scale: Tensor) -> Any:
        return loc

    _mean = _mode

    def _var(self, loc: Tensor, scale: Tensor) -> Any:
        return self._variance * ops.square(scale)

    def _entropy(self, loc: Tensor, scale: Tensor) -> Any:
        return self._standard_entropy + ops.log(scale)


class Normal(_Located):
    """The normal distribution."""

    _variance, _standard_entropy = 1.0, math.log(math.tau * math.e) / 2

    def __init__(
        self,
        mean: Any = None,
        sd: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Normal",
    ) -> None:
        super().__init__(seed, dtype, name, mean=mean, sd=sd)
        self._normal = ops.StandardNormal(self.seed)

    def _log_density(self, z: Tensor) -> Any:
        return -(ops.square(z) + math.log(math.tau)) / 2

    def _below(self, z: Tensor) -> Any:
        return _erfc(-z / math.sqrt(2)) / 2

    def _sample(self, shape: Shape, mean: Tensor, sd: Tensor) -> Any:
        return mean + sd * self._normal(shape)

    def _kl_loss(self, mean_b: Tensor, sd_b: Tensor, mean: Tensor, sd: Tensor) -> Any:
        log_ratio = ops.log(sd / sd_b)
        return (ops.square((mean - mean_b) / sd_b) + expm1(2 * log_ratio)) / 2 - log_ratio


class Logistic(_Located):
    """The distribution whose `cdf` is a sigmoid."""

    _variance, _standard_entropy = math.pi**2 / 3, 2.0

    def __init__(
        self,
        loc: Any = None,
        scale: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Logistic",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_density(self, z: Tensor) -> Any:
        return -z - 2 * _softplus(-z)

    def _below(self, z: Tensor) -> Any:
        return _sigmoid(z)

    def _draw(self, p: Tensor) -> Any:
        return ops.log(p) - log1p(-p)


class Cauchy(_Located):
    """Cauchy's distribution, which has no mean and no variance."""

    _standard_entropy = math.log(4 * math.pi)

    def __init__(
        self,
        loc: Any = None,
        scale: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Cauchy",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_density(self, z: Tensor) -> Any:
        return -log1p(ops.square(z)) - math.log(math.pi)

    def _below(self, z: Tensor) -> Any:
        return 0.5 + ops.Atan()(z) / math.pi

    def _draw(self, p: Tensor) -> Any:
        return ops.Tan()(math.pi * (p - 0.5))

    def _kl_loss(self, loc_b: Tensor, scale_b: Tensor, loc: Tensor, scale: Tensor) -> Any:
        return ops.log(
            (ops.square(scale + scale_b) + ops.square(loc - loc_b)) / (4 * scale * scale_b)
        )

    def _mean(self, loc: Tensor, scale: Tensor) -> Any:
        raise ValueError("Cauchy: it has no mean and no variance.")

    _var = _mean


class Gumbel(_Located):
    """The distribution of the greatest of many draws."""

    _variance, _standard_entropy = math.pi**2 / 6, 1 + _EULER

    def __init__(
        self,
        loc: Any = None,
        scale: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "Gumbel",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)

    def _log_density(self, z: Tensor) -> Any:
        return -z - ops.exp(-z)

    def _below(self, z: Tensor) -> Any:
        return ops.exp(-ops.exp(-z))

    def _draw(self, p: Tensor) -> Any:
        return -ops.log(-ops.log(p))

    def _mean(self, loc: Tensor, scale: Tensor) -> Any:
        return loc + _EULER * scale

    def _kl_loss(self, loc_b: Tensor, scale_b: Tensor, loc: Tensor, scale: Tensor) -> Any:
        ratio, shift = scale / scale_b, (loc - loc_b) / scale_b
        return shift - ops.log(ratio) + _EULER * (ratio - 1) + expm1(lgamma(ratio + 1) - shift)


class LogNormal(Distribution):
    """The distribution of `exp(x)`, where x is normal."""

    _positive = ("scale",)

    def __init__(
        self,
        loc: Any = None,
        scale: Any = None,
        seed: int | None = None,
        dtype: mstype.Type = mstype.float32,
        name: str = "LogNormal",
    ) -> None:
        super().__init__(seed, dtype, name, loc=loc, scale=scale)
        self.distribution = Normal(seed=seed, dtype=dtype)

    def _log_prob(self, x: Tensor, loc: Tensor, scale: Tensor) -> Any:
        log_x = ops.log(x)
        return ops.select(x > 0, self.distribution.log_prob(log_x, loc, scale) - log_x, -math.inf)

    def _cdf(self, x: Tensor, loc: Tensor, scale: Tensor) -> Any:
        return self.distribution.cdf(ops.log(ops.maximum(x, 0.0)), loc, scale)

    def _sample(self, shape: Shape, loc: Tensor, scale: Tensor) -> Any:
        return ops.exp(self.distribution._sample(shape, loc, scale))

    def _mean(self, loc: Tensor, scale: Tensor) -> Any:
        return ops.exp(loc + ops.square(scale) / 2)

    def _mode(self, loc: Tensor, scale: Tensor) -> Any:
        return ops.exp(loc - ops.square(scale))

    def _var(self, loc: Tensor, scale: Tensor) -> Any:
        return expm1(ops.square(scale)) * ops.square(self._mean(loc, scale))

    def _entropy(self, loc: Tensor, scale: Tensor) -> Any:
        return loc + self.distribution.entropy(loc, scale)

    def _kl_loss(self, *parameters: Tensor) -> Any:
        return self.distribution._kl_loss(*parameters)
