"""Convolutions over one, two and three axes, and their transposes."""

from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.layer._base import Extents, Layer, parameter
from mindspore.ops import operations as P  # noqa: N812

__all__ = ["Conv1d", "Conv1dTranspose", "Conv2d", "Conv2dTranspose", "Conv3d", "Conv3dTranspose"]


class _Conv(Layer):
    """Holds the settings and parameters. The weight is (outputs, inputs / group, *kernel_size).

    A transposed one has its inputs first, and one in NHWC format has its inputs last.
    """

    _shown = (
        "in_channels",
        "out_channels",
        "kernel_size",
        "stride",
        "pad_mode",
        "padding",
        "dilation",
        "group",
        "has_bias",
        "format",
    )

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Extents,
        stride: Extents,
        pad_mode: str,
        padding: Extents,
        dilation: Extents,
        group: int,
        has_bias: bool,
        weight_init: Any,
        bias_init: Any,
        data_format: str = "NCHW",
        transposed: bool = False,
    ) -> None:
        super().__init__()
        check = self._check
        self.format = check.choice("data_format", data_format, "NCHW", "NHWC", "NCDHW")
        axes = len(data_format) - 2
        self.in_channels = check.count("in_channels", in_channels)
        self.out_channels = check.count("out_channels", out_channels)
        self.kernel_size = check.counts("kernel_size", kernel_size, axes)
        self.stride = check.counts("stride", stride, axes)
        self.dilation = check.counts("dilation", dilation, axes)
        self.pad_mode = pad_mode
        self.padding = padding
        for each in padding if isinstance(padding, tuple) else (padding,):
            check.non_negative("padding", check.integer("padding", each))
        self.group = check.count("group", group)
        divides = in_channels % group == out_channels % group == 0
        check.that("group", group, divides, f"a divisor of {in_channels} and {out_channels}")
        self.has_bias = check.flag("has_bias", has_bias)
        self.weight_init, self.bias_init = weight_init, bias_init

        whole, grouped = self.out_channels, self.in_channels // group
        if transposed:
            whole, grouped = self.in_channels, self.out_channels // group
        rest = (
            (*self.kernel_size, grouped) if data_format == "NHWC" else (grouped, *self.kernel_size)
        )
        self.weight = parameter("weight", weight_init, whole, *rest)
        self.bias: Any = parameter("bias", bias_init, self.out_channels) if has_bias else None
        self.bias_add = P.BiasAdd(data_format)

    def _window(self) -> dict[str, Any]:
        """The attributes that every convolution operator takes."""
        return {
            "kernel_size": self.kernel_size,
            "pad_mode": self.pad_mode,
            "pad": self.padding,
            "stride": self.stride,
            "dilation": self.dilation,
            "group": self.group,
            "data_format": self.format,
        }

    def _biased(self, x: Tensor) -> Any:
        return self.bias_add(x, self.bias) if self.has_bias else x


class _Direct(_Conv):
    """A convolution over two axes."""

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self.conv2d = P.Conv2D(self.out_channels, **self._window())

    def construct(self, x: Tensor) -> Any:
        return self._biased(self.conv2d(x, self.weight))


class Conv2d(_Direct):
    """Slides `out_channels` windows over (N, C, H, W). `padding` needs `pad_mode="pad"`."""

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
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(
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
            data_format,
        )


class Conv3d(_Conv):
    """Conv2d's counterpart for (N, C, D, H, W)."""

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
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__(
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
            data_format,
        )
        self.conv3d = P.Conv3D(self.out_channels, **self._window())

    def construct(self, x: Tensor) -> Any:
        return self._biased(self.conv3d(x, self.weight))


class Conv3dTranspose(_Conv):
    """The transpose of Conv3d. `output_padding` lengthens the far side of each axis."""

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
        output_padding: Extents = 0,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__(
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
            data_format,
            transposed=True,
        )
        self.output_padding = output_padding
        self.conv3d_transpose = P.Conv3DTranspose(
            self.in_channels, self.out_channels, output_padding=output_padding, **self._window()
        )

    def construct(self, x: Tensor) -> Any:
        return self._biased(self.conv3d_transpose(x, self.weight))


class _Transposed(_Conv):
    """A transposed convolution over two axes, whose operator must be told the result's shape."""

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings, transposed=True)  # type: ignore[misc]
        self._check.choice("pad_mode", self.pad_mode, "valid", "same", "pad")
        self.conv2d_transpose = P.Conv2DTranspose(self.in_channels, **self._window())

    def shard(self, strategy: Any) -> "_Transposed":
        self.conv2d_transpose.shard(strategy)
        return self

    def _extent(self, axis: int, given: int) -> int:
        stride = self.stride[axis]
        overlap = (self.kernel_size[axis] - 1) * self.dilation[axis] + 1 - stride
        pads = self.padding if isinstance(self.padding, tuple) else (self.padding,) * 4
        padded = overlap - sum(pads[2 * axis : 2 * axis + 2])
        return given * stride + {"same": 0, "valid": max(overlap, 0), "pad": padded}[self.pad_mode]

    def construct(self, x: Tensor) -> Any:
        self._check.rank("x", x, 4)
        batch, _, height, width = x.shape
        shape = batch, self.out_channels, self._extent(0, height), self._extent(1, width)
        return self._biased(self.conv2d_transpose(x, self.weight, shape))


class Conv2dTranspose(_Transposed):
    """The transpose of Conv2d: `stride` spreads the input out."""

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
    ) -> None:
        super().__init__(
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


class _OneAxis(_Conv):
    """Treats (N, C, W) as an image of one row. The weight keeps that row's axis."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        pad_mode: str = "same",
        padding: int = 0,
        dilation: int = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
    ) -> None:
        if isinstance(weight_init, Tensor):
            Check(self.cls_name).rank("weight_init", weight_init, 3)
            weight_init = P.ExpandDims()(weight_init, 2)
        super().__init__(
            in_channels,
            out_channels,
            (1, kernel_size),
            (1, stride),
            pad_mode,
            (0, 0, padding, padding),
            (1, dilation),
            group,
            has_bias,
            weight_init,
            bias_init,
        )
        self.expand_dims, self.squeeze = P.ExpandDims(), P.Squeeze(2)

    def construct(self, x: Tensor) -> Any:
        self._check.rank("x", x, 3)
        return self.squeeze(super().construct(self.expand_dims(x, 2)))


class Conv1d(_OneAxis, _Direct):
    """Conv2d's counterpart for (N, C, W)."""


class Conv1dTranspose(_OneAxis, _Transposed):
    """The transpose of Conv1d."""
