"""Dense, Dropout and the other layers that belong to no family."""

import math
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import axis_of
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter
from mindspore.nn.layer.activation import as_activation
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops import operations as P  # noqa: N812

__all__ = [
    "ClipByNorm",
    "Dense",
    "Dropout",
    "Dropout2d",
    "Dropout3d",
    "Flatten",
    "Identity",
    "L1Regularizer",
    "Norm",
    "OneHot",
    "Pad",
    "Roll",
    "Unflatten",
]

_Axes = int | tuple[int, ...]


class Dense(Layer):
    """activation(x @ weight.T + bias), along the last axis."""

    _shown = ("in_channels", "out_channels", "has_bias")

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        activation: Any = None,
    ) -> None:
        super().__init__()
        self.in_channels = self._check.count("in_channels", in_channels)
        self.out_channels = self._check.count("out_channels", out_channels)
        self.has_bias = self._check.flag("has_bias", has_bias)
        self.weight = parameter("weight", weight_init, self.out_channels, self.in_channels)
        self.bias: Any = parameter("bias", bias_init, self.out_channels) if has_bias else None
        self.activation = as_activation(self, activation)
        self.activation_flag = activation is not None
        self.matmul, self.bias_add, self.reshape = (
            P.MatMul(transpose_b=True),
            P.BiasAdd(),
            P.Reshape(),
        )

    def construct(self, x: Tensor) -> Any:
        shape = x.shape
        if len(shape) < 2:
            raise ValueError(f"{self.cls_name}: 'x' has shape {shape}; expected rank 2 or more.")
        if len(shape) > 2:
            x = self.reshape(x, (-1, shape[-1]))
        x = self.matmul(x, self.weight)
        if self.has_bias:
            x = self.bias_add(x, self.bias)
        if self.activation_flag:
            x = self.activation(x)
        return self.reshape(x, (*shape[:-1], x.shape[-1])) if len(shape) > 2 else x


class Dropout(Layer):
    """In training, keeps each element with probability `keep_prob`, and divides it by that."""

    _shown = ("keep_prob",)

    def __init__(self, keep_prob: float = 0.5, dtype: mstype.Type = mstype.float32) -> None:
        super().__init__()
        check = self._check
        check.instance("dtype", dtype, mstype.Type)
        self.keep_prob = check.proportion("keep_prob", check.positive("keep_prob", keep_prob))
        self.dropout = P.Dropout(self.keep_prob)

    def construct(self, x: Tensor) -> Any:
        return self.dropout(x)[0] if self.training and self.keep_prob < 1 else x


class Dropout2d(Layer):
    """In training, drops each whole channel of (N, C, H, W) with probability `p`."""

    _shown = ("p",)
    _rank = 4

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = self._check.proportion("p", p)
        self.dropout = (P.Dropout2D if self._rank == 4 else P.Dropout3D)(1 - self.p)

    def construct(self, x: Tensor) -> Any:
        return self.dropout(x)[0] if self.training and self.p else x


class Dropout3d(Dropout2d):
    """Dropout2d's counterpart for (N, C, D, H, W)."""

    _rank = 5


class Flatten(Layer):
    """Joins all the axes after the first."""

    def construct(self, x: Tensor) -> Any:
        return F.reshape(x, (x.shape[0], math.prod(x.shape[1:])))


class Unflatten(Layer):
    """Spreads `axis` over several axes."""

    _shown = ("axis", "unflattened_size")

    def __init__(self, axis: int, unflattened_size: tuple[int, ...]) -> None:
        super().__init__()
        self.axis, self.unflattened_size = axis, unflattened_size

    def construct(self, x: Tensor) -> Tensor:
        axis = axis_of(self.cls_name, self.axis, x.ndim)
        return x.reshape(*x.shape[:axis], *self.unflattened_size, *x.shape[axis + 1 :])


class Identity(Layer):
    """Returns its input."""

    def construct(self, x: Any) -> Any:
        return x


class OneHot(Layer):
    """Adds an axis of `depth` places, with `on_value` at each index and `off_value` elsewhere."""

    def __init__(
        self,
        axis: int = -1,
        depth: int = 1,
        on_value: Any = 1.0,
        off_value: Any = 0.0,
        dtype: mstype.Type = mstype.float32,
    ) -> None:
        super().__init__()
        self.onehot, self.depth, self.dtype = P.OneHot(axis), depth, dtype
        self.on_value, self.off_value = F.cast(on_value, dtype), F.cast(off_value, dtype)

    def construct(self, indices: Tensor) -> Any:
        return self.onehot(indices, self.depth, self.on_value, self.off_value)


class Pad(Layer):
    """Lengthens each axis by (before, after): with zeros, or with a mirror image."""

    _shown = ("paddings", "mode")

    def __init__(self, paddings: tuple[tuple[int, int], ...], mode: str = "CONSTANT") -> None:
        super().__init__()
        check = self._check
        self.mode = check.choice("mode", mode, "CONSTANT", "REFLECT", "SYMMETRIC")
        pairs = all(len(each) == 2 for each in check.instance("paddings", paddings, tuple))
        check.that("paddings", paddings, pairs, "a pair for each axis")
        self.paddings = paddings
        self.pad: Any = P.Pad(paddings) if mode == "CONSTANT" else P.MirrorPad(mode)

    def construct(self, x: Tensor) -> Any:
        return self.pad(x) if self.mode == "CONSTANT" else self.pad(x, self.paddings)


class Roll(Layer):
    """Moves the elements `shift` places along `axis`, round the end. Both may be sequences."""

    _shown = ("shift", "axis")

    def __init__(self, shift: _Axes, axis: _Axes) -> None:
        super().__init__()
        self.shift, self.axis = shift, axis
        self.roll = P.Roll(shift, axis)

    def construct(self, input_x: Tensor) -> Any:
        return self.roll(input_x)


class Norm(Layer):
    """The Euclidean norm over `axis`; by default over all."""

    _shown = ("axis", "keep_dims")

    def __init__(self, axis: _Axes = (), keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = axis, self._check.flag("keep_dims", keep_dims)
        self.reduce_sum = P.ReduceSum(keep_dims)

    def construct(self, x: Tensor) -> Any:
        return F.sqrt(self.reduce_sum(F.square(x), self.axis))


class ClipByNorm(Layer):
    """Scales x down where its Euclidean norm over `axis` is above `clip_norm`. It gives float32."""

    def __init__(self, axis: _Axes | None = None) -> None:
        super().__init__()
        self.axis = () if axis is None else axis
        for each in self.axis if isinstance(self.axis, tuple) else (self.axis,):
            self._check.integer("axis", each)
        self.reduce_sum = P.ReduceSum(keep_dims=True)

    def construct(self, x: Tensor, clip_norm: Tensor) -> Any:
        if x.dtype not in (mstype.float16, mstype.float32):
            raise TypeError(f"{self.cls_name}: 'x' is {x.dtype}; expected Float16 or Float32.")
        x, limit = x.astype(mstype.float32, copy=False), F.cast(clip_norm, mstype.float32)
        # The maximum comes before the root, whose slope at zero is infinite.
        squared = F.maximum(self.reduce_sum(F.square(x), self.axis), F.square(limit))
        return F.reshape(x * (limit / F.sqrt(squared)), x.shape)


class L1Regularizer(Layer):
    """`scale` times the sum of the weights' magnitudes."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = Tensor(self._check.positive("scale", scale), mstype.float32)

    def construct(self, weights: Tensor) -> Any:
        return self.scale * F.reduce_sum(F.absolute(weights))
