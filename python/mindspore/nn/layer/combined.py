"""A layer, a batch norm and an activation in one cell."""

from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer._base import Extents, Layer
from mindspore.nn.layer.activation import LeakyReLU, as_activation
from mindspore.nn.layer.basic import Dense
from mindspore.nn.layer.conv import Conv2d
from mindspore.nn.layer.normalization import BatchNorm1d, BatchNorm2d

__all__ = ["Conv2dBnAct", "DenseBnAct"]


class _Combined(Layer):
    """`alpha` is the slope of "leakyrelu". `after_fake` is only stored."""

    def _add_tail(self, norm: Cell, has_bn: bool, activation: Any, alpha: float) -> None:
        self.has_bn = self._check.flag("has_bn", has_bn)
        self.batchnorm = norm if has_bn else None
        self.has_act = activation is not None
        is_leaky = activation == "leakyrelu"
        self.activation = LeakyReLU(alpha) if is_leaky else as_activation(self, activation)

    def _tail(self, x: Tensor) -> Any:
        if self.batchnorm is not None:
            x = self.batchnorm(x)
        return self.activation(x) if self.has_act else x


class Conv2dBnAct(_Combined):
    """Conv2d; then BatchNorm2d, with `has_bn`; then `activation`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Extents,
        stride: Extents = 1,
        pad_mode: str = "same",
        padding: Extents = 0,
        dilation: Extents = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bn: bool = False,
        momentum: float = 0.997,
        eps: float = 1e-5,
        activation: Any = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        self.conv = Conv2d(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            pad_mode,
            padding,
            dilation,
            group,
            has_bias,
            weight_init,
            bias_init,
        )
        self._add_tail(BatchNorm2d(out_channels, eps, momentum), has_bn, activation, alpha)
        self.after_fake = after_fake

    def construct(self, x: Tensor) -> Any:
        return self._tail(self.conv(x))


class DenseBnAct(_Combined):
    """Dense; then BatchNorm1d, with `has_bn`; then `activation`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        has_bn: bool = False,
        momentum: float = 0.9,
        eps: float = 1e-5,
        activation: Any = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        self.dense = Dense(in_channels, out_channels, weight_init, bias_init, has_bias)
        self._add_tail(BatchNorm1d(out_channels, eps, momentum), has_bn, activation, alpha)
        self.after_fake = after_fake

    def construct(self, x: Tensor) -> Any:
        return self._tail(self.dense(x))
