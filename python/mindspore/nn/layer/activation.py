"""Activation functions as cells."""

import math
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer._base import Layer
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.primitive import Primitive

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "FastGelu",
    "HShrink",
    "HSigmoid",
    "HSwish",
    "Hardtanh",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "Mish",
    "PReLU",
    "ReLU",
    "ReLU6",
    "SeLU",
    "SiLU",
    "Sigmoid",
    "SoftShrink",
    "Softmax",
    "Softmin",
    "Softsign",
    "Tanh",
    "Tanhshrink",
    "Threshold",
    "get_activation",
]


class _Activation(Layer):
    """Calls one operator. Programs reach that by its attribute, to shard or replace it."""

    def __init__(self, attribute: str, operator: Primitive) -> None:
        super().__init__()
        self._attribute = attribute
        setattr(self, attribute, operator)

    def construct(self, x: Tensor) -> Any:
        return getattr(self, self._attribute)(x)


class ReLU(_Activation):
    """max(x, 0)."""

    def __init__(self) -> None:
        super().__init__("relu", P.ReLU())


class ReLU6(_Activation):
    """x, held between 0 and 6."""

    def __init__(self) -> None:
        super().__init__("relu6", P.ReLU6())


class Tanh(_Activation):
    """The hyperbolic tangent."""

    def __init__(self) -> None:
        super().__init__("tanh", P.Tanh())


class Sigmoid(_Activation):
    """1 / (1 + exp(-x))."""

    def __init__(self) -> None:
        super().__init__("sigmoid", P.Sigmoid())


class HSigmoid(_Activation):
    """relu6(x + 3) / 6."""

    def __init__(self) -> None:
        super().__init__("hsigmoid", P.HSigmoid())


class HSwish(_Activation):
    """x * relu6(x + 3) / 6."""

    def __init__(self) -> None:
        super().__init__("hswish", P.HSwish())


class FastGelu(_Activation):
    """x * sigmoid(1.702 * x)."""

    def __init__(self) -> None:
        super().__init__("fast_gelu", P.FastGeLU())


class Mish(_Activation):
    """x * tanh(softplus(x))."""

    def __init__(self) -> None:
        super().__init__("mish", P.Mish())


class SeLU(_Activation):
    """The ELU whose scales keep a mean of 0 and a variance of 1."""

    def __init__(self) -> None:
        super().__init__("selu", P.SeLU())


class Softsign(_Activation):
    """x / (1 + |x|)."""

    def __init__(self) -> None:
        super().__init__("softsign", P.Softsign())


class ELU(_Activation):
    """x above 0, and alpha * (exp(x) - 1) below."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__("elu", P.Elu(alpha))


class CELU(_Activation):
    """x above 0, and alpha * (exp(x / alpha) - 1) below."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__("celu", P.CeLU(alpha))


class SoftShrink(_Activation):
    """x, moved `lambd` towards 0 and no further."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__("softshrink", P.SoftShrink(lambd))


class HShrink(_Activation):
    """x, or 0 where it is within `lambd` of 0."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__("hshrink", P.HShrink(lambd))


class Softmax(_Activation):
    """exp(x), scaled to a sum of 1 along `axis`."""

    def __init__(self, axis: int | tuple[int, ...] = -1) -> None:
        super().__init__("softmax", P.Softmax(axis))


class LogSoftmax(_Activation):
    """The logarithm of Softmax."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__("log_softmax", P.LogSoftmax(axis))


class Softmin(Softmax):
    """The Softmax of -x."""

    def construct(self, x: Tensor) -> Any:
        return super().construct(-x)


class SiLU(Sigmoid):
    """x * sigmoid(x)."""

    def construct(self, x: Tensor) -> Any:
        return x * super().construct(x)


class Tanhshrink(Tanh):
    """x - tanh(x)."""

    def construct(self, x: Tensor) -> Any:
        return x - super().construct(x)


class LogSigmoid(_Activation):
    """The logarithm of Sigmoid."""

    def __init__(self) -> None:
        super().__init__("softplus", P.Softplus())

    def construct(self, input_x: Tensor) -> Any:
        return -super().construct(-input_x)


class GELU(_Activation):
    """x times the normal distribution function at x; with `approximate`, that comes from tanh."""

    def __init__(self, approximate: bool = True) -> None:
        super().__init__(*(("gelu", P.GeLU()) if approximate else ("erf", P.Erf())))
        self.approximate = self._check.flag("approximate", approximate)

    def construct(self, x: Tensor) -> Any:
        if self.approximate:
            return self.gelu(x)
        return x * (0.5 * self.erf(x * math.sqrt(0.5)) + 0.5)


class LeakyReLU(Layer):
    """x above 0, and alpha * x below."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 0.2) -> None:
        super().__init__()
        self._check.number("alpha", alpha)
        self.alpha = alpha
        self.select_op = P.Minimum() if alpha > 1 else P.Maximum()

    def construct(self, x: Tensor) -> Any:
        return self.select_op(x * self.alpha, x)


class Hardtanh(Layer):
    """x, held between `min_val` and `max_val`."""

    _shown = ("min_val", "max_val")

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0) -> None:
        super().__init__()
        self.min_val = self._check.number("min_val", min_val)
        self.max_val = self._check.number("max_val", max_val)
        self._check.that("max_val", max_val, max_val >= min_val, f"{min_val} or more")
        self.maximum, self.minimum = P.Maximum(), P.Minimum()

    def construct(self, x: Tensor) -> Any:
        return self.minimum(self.maximum(x, self.min_val), self.max_val)


class Threshold(Layer):
    """x above `threshold`, and `value` elsewhere."""

    _shown = ("threshold", "value")

    def __init__(self, threshold: float, value: float) -> None:
        super().__init__()
        self.threshold = self._check.number("threshold", threshold)
        self.value = self._check.number("value", value)
        self.select, self.fill = P.Select(), P.Fill()

    def construct(self, input_x: Tensor) -> Any:
        other = self.fill(input_x.dtype, input_x.shape, self.value)
        return self.select(input_x > self.threshold, input_x, other)


class PReLU(Layer):
    """x above 0, and w * x below, with a trained w of 0 or more for each channel."""

    def __init__(self, channel: int = 1, w: float | list[float] | Tensor = 0.25) -> None:
        super().__init__()
        check = self._check
        shape = (check.count("channel", channel),)
        if not isinstance(w, Tensor):
            slopes = w if isinstance(w, list) else [w] * channel
            w = Tensor([check.number("w", each) for each in slopes], mstype.float32)
        check.that("w", w, w.shape == shape, f"{channel} slopes")
        check.that("w", w, w.dtype in (mstype.float16, mstype.float32), "Float16 or Float32")
        self.w = Parameter(w, "a")
        self.prelu, self.relu, self.assign = P.PReLU(), P.ReLU(), P.Assign()

    def construct(self, x: Tensor) -> Any:
        slopes = self.relu(self.w)
        if self.training:
            self.assign(self.w, slopes)
        return self.prelu(x, slopes.astype(x.dtype, copy=False))


_BY_NAME: dict[str, type[Cell]] = {"fast_gelu": FastGelu} | {
    name.lower(): globals()[name] for name in __all__ if name[0].isupper()
}


def get_activation(name: str | None, prim_name: str | None = None) -> Cell | None:
    """The activation whose class has this name in lower case, with its default settings."""
    if name is None:
        return None
    if name not in _BY_NAME:
        raise KeyError(
            f"{prim_name or 'get_activation'}: the activation is {name!r}; expected one of "
            f"{sorted(_BY_NAME)}."
        )
    return _BY_NAME[name]()


def as_activation(layer: Layer, activation: Any) -> Any:
    """What a layer's `activation` argument stands for: a cell, an operator or None."""
    if isinstance(activation, str):
        return get_activation(activation, layer.cls_name)
    if not isinstance(activation, Cell | Primitive | None):
        expected = "a name, a Cell or an operator"
        raise TypeError(layer._check.message("activation", activation, expected))
    return activation
