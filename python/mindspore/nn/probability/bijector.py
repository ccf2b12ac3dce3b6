"""Invertible maps of each element, with the logarithms of their slopes."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn.probability._base import Named
from mindspore.nn.probability.distribution import Distribution, TransformedDistribution

__all__ = ["Bijector", "Exp", "GumbelCDF", "Invert", "PowerTransform", "ScalarAffine", "Softplus"]

_log1p, _expm1, _softplus = ops.Log1p(), ops.Expm1(), ops.Softplus()


class Bijector(Named):
    """A subclass defines `_forward`, `_inverse` and `_forward_log_jacobian`.

    Calling one with a distribution gives the distribution of the mapped values.
    """

    _methods = "forward inverse forward_log_jacobian inverse_log_jacobian"

    def __init__(
        self,
        is_constant_jacobian: bool = False,
        is_injective: bool = True,
        name: str = "Bijector",
        dtype: Any = None,
        param: Any = None,
    ) -> None:
        super().__init__(name)
        self.is_constant_jacobian, self.is_injective = is_constant_jacobian, is_injective
        self.dtype = dtype

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], Distribution):
            return TransformedDistribution(self, args[0])
        return super().__call__(*args, **kwargs)

    def forward(self, value: Tensor) -> Any:
        return self._forward(value)

    def inverse(self, value: Tensor) -> Any:
        return self._inverse(value)

    def forward_log_jacobian(self, value: Tensor) -> Any:
        return self._forward_log_jacobian(value)

    def inverse_log_jacobian(self, value: Tensor) -> Any:
        return self._inverse_log_jacobian(value)

    def _inverse_log_jacobian(self, y: Tensor) -> Any:
        return -self._forward_log_jacobian(self._inverse(y))


class PowerTransform(Bijector):
    """`(1 + power * x) ** (1 / power)`, which for a power of 0 is `exp(x)`."""

    def __init__(self, power: Any = 0.0, name: str = "PowerTransform") -> None:
        super().__init__(name=name)
        self.power = self._floats("power", power)
        self._require("power", power, self.power >= 0, "0 or more")

    def _through(self, function: Any, x: Tensor) -> Any:
        """`function(power * x) / power`, whose limit at a power of 0 is x."""
        is_zero = self.power == 0
        return ops.select(is_zero, x, function(self.power * x) / (self.power + is_zero))

    def _forward(self, x: Tensor) -> Any:
        return ops.exp(self._through(_log1p, x))

    def _inverse(self, y: Tensor) -> Any:
        return self._through(_expm1, ops.log(y))

    def _forward_log_jacobian(self, x: Tensor) -> Any:
        return (1 - self.power) * self._through(_log1p, x)


class Exp(PowerTransform):
    """`exp(x)`."""

    def __init__(self, name: str = "Exp") -> None:
        super().__init__(name=name)


class ScalarAffine(Bijector):
    """`scale * x + shift`."""

    def __init__(self, scale: Any = 1.0, shift: Any = 0.0, name: str = "ScalarAffine") -> None:
        super().__init__(is_constant_jacobian=True, name=name)
        self.scale, self.shift = self._floats("scale", scale), self._floats("shift", shift)

    def _forward(self, x: Tensor) -> Any:
        return self.scale * x + self.shift

    def _inverse(self, y: Tensor) -> Any:
        return (y - self.shift) / self.scale

    def _forward_log_jacobian(self, x: Tensor) -> Any:
        return ops.log(abs(self.scale))


class Softplus(Bijector):
    """`log(1 + exp(sharpness * x)) / sharpness`."""

    def __init__(self, sharpness: Any = 1.0, name: str = "Softplus") -> None:
        super().__init__(name=name)
        self.sharpness = self._floats("sharpness", sharpness)

    def _forward(self, x: Tensor) -> Any:
        return _softplus(self.sharpness * x) / self.sharpness

    def _inverse(self, y: Tensor) -> Any:
        return y + ops.log(-_expm1(-self.sharpness * y)) / self.sharpness

    def _forward_log_jacobian(self, x: Tensor) -> Any:
        return -_softplus(-self.sharpness * x)


class GumbelCDF(Bijector):
    """`exp(-exp((loc - x) / scale))`."""

    def __init__(self, loc: Any = 0.0, scale: Any = 1.0, name: str = "GumbelCDF") -> None:
        super().__init__(name=name)
        self.loc, self.scale = self._floats("loc", loc), self._floats("scale", scale)
        self._require("scale", scale, self.scale > 0, "numbers above 0")

    def _forward(self, x: Tensor) -> Any:
        return ops.exp(-ops.exp((self.loc - x) / self.scale))

    def _inverse(self, y: Tensor) -> Any:
        return self.loc - self.scale * ops.log(-ops.log(y))

    def _forward_log_jacobian(self, x: Tensor) -> Any:
        z = (self.loc - x) / self.scale
        return z - ops.exp(z) - ops.log(self.scale)


class Invert(Bijector):
    """The inverse of `bijector`."""

    def __init__(self, bijector: Bijector, name: str = "") -> None:
        super().__init__(bijector.is_constant_jacobian, name=name or f"Invert{bijector.name}")
        self.bijector = bijector
        self._forward, self._inverse = bijector.inverse, bijector.forward
        self._forward_log_jacobian = bijector.inverse_log_jacobian
