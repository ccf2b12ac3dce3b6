"""Losses."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import require
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops.function._forwarding import configured, function_of

binary_cross_entropy_with_logits = function_of(
    "BCEWithLogitsLoss", "logits label weight pos_weight"
)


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
    logs = apply("LogSoftmax", inputs, axis=min(inputs.ndim - 1, 1))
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
