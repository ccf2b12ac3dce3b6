"""Activations, layers and losses."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import require
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import configured, function_of

relu = P.ReLU()
relu6 = P.ReLU6()
sigmoid = P.Sigmoid()
prelu = function_of("PReLU", "x weight")
celu = function_of("CeLU")
selu = function_of("SeLU", "input_x")
fast_gelu = function_of("FastGeLU")
mish = function_of("Mish")
softsign = function_of("Softsign")
hardswish = function_of("HSwish")
hardshrink = function_of("HShrink")
soft_shrink = function_of("SoftShrink")
softmax = function_of("Softmax")
log_softmax = function_of("LogSoftmax", "logits")

bias_add = function_of("BiasAdd", "input_x bias")
lrn = function_of("LRN")
avg_pool2d = function_of("AvgPool")
adaptive_avg_pool2d = function_of("AdaptiveAvgPool2D", "input_x")
intopk = function_of("InTopK", "x1 x2")
ctc_greedy_decoder = function_of("CTCGreedyDecoder", "inputs sequence_length")
binary_cross_entropy_with_logits = function_of(
    "BCEWithLogitsLoss", "logits label weight pos_weight"
)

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


def _windows(subject: str, x: Tensor, count: int) -> Tensor:
    fits = len(x.shape[2:]) == 1 and count > 0 and x.shape[2] % count == 0
    require(subject, fits, "(N, C, L), and a divisor of L", input_x=x, output_size=count)
    return x.reshape(*x.shape[:2], count, x.shape[2] // count)


def adaptive_avg_pool1d(input_x: Tensor, output_size: int) -> Tensor:
    """The mean of each of `output_size` equal parts of the last axis."""
    return _windows("adaptive_avg_pool1d", input_x, output_size).mean(-1)


def adaptive_max_pool1d(input_x: Tensor, output_size: int) -> Tensor:
    """The maximum of each of `output_size` equal parts of the last axis."""
    return _windows("adaptive_max_pool1d", input_x, output_size).max(-1)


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


def _reduced(subject: str, losses: Tensor, reduction: str, count: Any = None) -> Tensor:
    known = "none", "sum", "mean"
    require(subject, reduction in known, f"one of {known}", reduction=reduction)
    if reduction == "mean":
        return losses.mean() if count is None else losses.sum() / count
    return losses.sum() if reduction == "sum" else losses


def binary_cross_entropy(
    logits: Tensor, labels: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Any:
    """See `BinaryCrossEntropy`."""
    return configured("BinaryCrossEntropy", reduction)(logits, labels, weight)


def smooth_l1_loss(
    logits: Tensor, labels: Tensor, beta: float = 1.0, reduction: str = "none"
) -> Tensor:
    """See `SmoothL1Loss`."""
    return _reduced("smooth_l1_loss", configured("SmoothL1Loss", beta)(logits, labels), reduction)


def kl_div(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Tensor:
    """See `KLDivLoss`. The reduction "batchmean" divides the sum by the extent of axis 0."""
    losses = configured("KLDivLoss", "none")(logits, labels)
    if reduction == "batchmean":
        return _reduced("kl_div", losses, "mean", len(logits))
    return _reduced("kl_div", losses, reduction)


def _by_class(inputs: Tensor, weight: Tensor | None) -> tuple[Tensor, int]:
    """The weighted inputs, and the classes' axis."""
    axis = min(inputs.ndim - 1, 1)
    if weight is None:
        return inputs, axis
    return inputs * weight.reshape(-1, *[1] * (inputs.ndim - axis - 1)), axis


def nll_loss(
    inputs: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Minus each target's log-probability. The classes are axis 1; the mean is weighted."""
    weighted, axis = _by_class(inputs, weight)
    target = target.reshape(inputs.shape[:axis] + inputs.shape[axis + 1 :])
    ignored = target == ignore_index
    target = target.masked_fill(ignored, 0)
    losses = -apply("GatherD", weighted, axis, target.expand_dims(axis)).squeeze(axis)
    if label_smoothing:
        losses = (1 - label_smoothing) * losses - label_smoothing * weighted.mean(axis)
    weights = losses.fill(1) if weight is None else apply("Gather", weight, target, 0)
    count = weights.masked_fill(ignored, 0).sum()
    return _reduced("nll_loss", losses.masked_fill(ignored, 0), reduction, count)


def cross_entropy(
    inputs: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The loss of logits, against class indices or against probabilities of the logits' shape."""
    logs = log_softmax(inputs, min(inputs.ndim - 1, 1))
    if target.dtype not in mstype.float_type:
        return nll_loss(logs, target, weight, ignore_index, reduction, label_smoothing)
    weighted, axis = _by_class(logs, weight)
    target = (1 - label_smoothing) * target + label_smoothing / inputs.shape[axis]
    return _reduced("cross_entropy", -(weighted * target).sum(axis), reduction)


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> tuple[Tensor, Tensor]:
    """See `CTCLossV2`. The mean is of each loss over its target's length."""
    loss = configured("CTCLossV2", blank, "none", zero_infinity)
    losses, log_alpha = loss(log_probs, targets, input_lengths, target_lengths)
    if reduction == "mean":
        losses = losses / Tensor(target_lengths).clip(1, None)
    return _reduced("ctc_loss", losses, reduction), log_alpha
