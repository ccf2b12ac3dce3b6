"""Activations and layers."""

from typing import Any

from mindspore.common._checks import require
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import configured, function_of

relu = P.ReLU()
relu6 = P.ReLU6()
sigmoid = P.Sigmoid()
prelu = P.PReLU()
celu = function_of("CeLU")
selu = P.SeLU()
fast_gelu = P.FastGeLU()
mish = P.Mish()
softsign = function_of("Softsign")
hardswish = function_of("HSwish")
hardshrink = function_of("HShrink")
soft_shrink = function_of("SoftShrink")
softmax = function_of("Softmax")
log_softmax = function_of("LogSoftmax", "logits")

bias_add = function_of("BiasAdd", "input_x bias")
lrn = function_of("LRN")
intopk = function_of("InTopK", "x1 x2")
ctc_greedy_decoder = function_of("CTCGreedyDecoder", "inputs sequence_length")

_RESIZE_MODES = ("align_corners", "half_pixel", "asymmetric")


def conv2d(
    inputs: Tensor,
    weight: Tensor,
    pad_mode: str = "valid",
    padding: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
) -> Any:
    """See `Conv2D`."""
    sizes = weight.shape[0], weight.shape[2:]
    return configured("Conv2D", *sizes, 1, pad_mode, padding, stride, dilation, group)(
        inputs, weight
    )


def conv3d_transpose(
    inputs: Tensor,
    weight: Tensor,
    pad_mode: str = "valid",
    padding: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
    output_padding: Any = 0,
) -> Any:
    """See `Conv3DTranspose`."""
    sizes = weight.shape[0], weight.shape[1] * group, weight.shape[2:]
    settings = pad_mode, padding, stride, dilation, group, output_padding
    return configured("Conv3DTranspose", *sizes, 1, *settings)(inputs, weight)


def batch_norm(
    input_x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-05,
) -> Any:
    """See `BatchNorm`."""
    normalize = configured("BatchNorm", training, eps, momentum)
    return normalize(input_x, weight, bias, running_mean, running_var)[0]


def pad(input_x: Tensor, paddings: Any) -> Any:
    """Zeros before and after each axis. A negative amount takes entries away."""
    padded = configured("Pad", [[max(each, 0) for each in pair] for pair in paddings])(input_x)
    return padded[tuple(slice(max(-low, 0), min(high, 0) or None) for low, high in paddings)]


def mirror_pad(input_x: Tensor, paddings: Any, mode: str) -> Any:
    """See `MirrorPad`."""
    return configured("MirrorPad", mode)(input_x, paddings)


def interpolate(
    x: Tensor,
    roi: Any = None,
    scales: Any = None,
    sizes: Any = None,
    coordinate_transformation_mode: str = "align_corners",
    mode: str = "linear",
) -> Any:
    """Resizes the last axis ("linear") or the last two ("bilinear"), to `sizes` or by `scales`."""
    fits = (mode, x.ndim) in (("linear", 3), ("bilinear", 4))
    require("interpolate", fits, "'linear' at rank 3, or 'bilinear' at rank 4", mode=mode, x=x)
    require("interpolate", (scales is None) != (sizes is None), "one", scales=scales, sizes=sizes)
    how = coordinate_transformation_mode
    require("interpolate", how in _RESIZE_MODES, f"one of {_RESIZE_MODES}", mode=how)
    if sizes is None:
        sizes = [int(extent * scale) for extent, scale in zip(x.shape, scales, strict=True)][2:]
    resize = configured(
        "ResizeBilinear", (1, *sizes)[-2:], how == "align_corners", how == "half_pixel"
    )
    return resize(x) if mode == "bilinear" else resize(x.expand_dims(2)).squeeze(2)


def grid_sample(
    input_x: Tensor,
    grid: Tensor,
    interpolation_mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
) -> Any:
    """See `GridSampler3D`. An image is sampled as a volume of depth 1."""
    sample = configured("GridSampler3D", interpolation_mode, padding_mode, align_corners)
    if input_x.shape[4:]:
        return sample(input_x, grid)
    grid = apply("Concat", (grid, grid[..., :1].fill(0)), axis=-1)
    return sample(input_x.expand_dims(2), grid.expand_dims(1)).squeeze(2)
