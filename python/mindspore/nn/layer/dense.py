"""The bilinear layer."""

from typing import Any

from mindspore import ops
from mindspore.common.initializer import Uniform
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter

__all__ = ["BiDense"]


class BiDense(Layer):
    """input1 @ weight[k] @ input2 + bias[k] for each output k, along the last axes."""

    _shown = ("in1_channels", "in2_channels", "out_channels", "has_bias")

    def __init__(
        self,
        in1_channels: int,
        in2_channels: int,
        out_channels: int,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
    ) -> None:
        super().__init__()
        self.in1_channels = self._check.count("in1_channels", in1_channels)
        self.in2_channels = self._check.count("in2_channels", in2_channels)
        self.out_channels = self._check.count("out_channels", out_channels)
        self.has_bias = self._check.flag("has_bias", has_bias)
        weight_init, bias_init = (
            Uniform(in1_channels**-0.5) if init is None else init
            for init in (weight_init, bias_init)
        )
        self.weight = parameter("weight", weight_init, out_channels, in1_channels, in2_channels)
        self.bias = parameter("bias", bias_init, out_channels) if has_bias else None

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        y = (ops.tensor_dot(input1, self.weight, (-1, 1)) * input2.expand_dims(-2)).sum(-1)
        return y + self.bias if self.has_bias else y
