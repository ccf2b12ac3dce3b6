"""The loss functions. Each takes a network's outputs, `logits`, and the `labels`."""

import math
from typing import Any

import numpy as np

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell

_REDUCTIONS = ("mean", "sum", "none")
# It keeps the logarithm of a probability of 0 finite.
_TINY = 1e-12

_log1p = ops.Log1p()


class LossBase(Cell):
    """The base of the losses. `reduction` is "mean", "sum" or "none"."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        if reduction not in _REDUCTIONS:
            expected = f"one of {_REDUCTIONS}"
            raise ValueError(Check(self.cls_name).message("reduction", reduction, expected))
        self.reduction = reduction
        self.reduce = reduction != "none"
        self.average = reduction != "sum"
        self.reduce_mean = ops.ReduceMean()
        self.reduce_sum = ops.ReduceSum()
        self.mul = ops.Mul()
        self.cast = ops.Cast()

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        """All the axes of `x`."""
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Tensor | float = 1.0) -> Tensor:
        """Reduces `x * weights`, in float32 at least, to a result of the dtype of `x`."""
        loss = _wide(x) * weights
        if self.reduce:
            loss = loss.mean(self.get_axis(loss)) if self.average else loss.sum(self.get_axis(loss))
        return loss.astype(x.dtype, copy=False)

    def _check_tensors(self, logits: Any, labels: Any) -> None:
        check = Check(self.cls_name)
        check.instance("logits", logits, Tensor)
        check.instance("labels", labels, Tensor)

    def _check_pair(self, logits: Any, labels: Any) -> None:
        """The labels must have the shape of the logits."""
        self._check_tensors(logits, labels)
        self._check_shape(labels, logits.shape)

    def _check_shape(self, labels: Tensor, expected: tuple[int, ...]) -> None:
        if labels.shape != expected:
            raise ValueError(
                f"{self.cls_name}: 'labels' has shape {labels.shape}; expected {expected}."
            )


class _Loss(LossBase):
    """The name of `LossBase` before MindSpore 1.3."""


class L1Loss(LossBase):
    """`|logits - labels|`. The two broadcast."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        self._check_tensors(logits, labels)
        return self.get_loss(abs(logits - labels))


class MAELoss(L1Loss):
    """Another name for `L1Loss`."""


class MSELoss(LossBase):
    """`(logits - labels) ** 2`. The two broadcast."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        self._check_tensors(logits, labels)
        return self.get_loss(ops.square(logits - labels))


class RMSELoss(MSELoss):
    """The root of the mean squared error."""

    def __init__(self) -> None:
        super().__init__()

    def construct(self, logits: Tensor, labels: Tensor) -> Any:
        return ops.sqrt(super().construct(logits, labels))


class SmoothL1Loss(LossBase):
    """`d**2 / (2 * beta)` where `d = |logits - labels|` is under `beta`, else `d - beta / 2`."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = Check(self.cls_name).positive("beta", beta)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        self._check_pair(logits, labels)
        distance = abs(logits - labels)
        near = ops.minimum(distance, self.beta)
        return self.get_loss(near / self.beta * (distance - near / 2))


class HuberLoss(SmoothL1Loss):
    """`delta` times the SmoothL1Loss whose `beta` that is."""

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(Check(self.cls_name).positive("delta", delta), reduction)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return super().construct(logits, labels) * self.beta


class SoftmaxCrossEntropyWithLogits(LossBase):
    """The cross entropy of `labels` and the softmax of `logits` along the last axis.

    With `sparse`, a label is the number of a class. One that is out of range has a loss of 0, for
    programs that mask it out. It makes a mean NaN, since nothing can be masked after that.
    """

    def __init__(self, sparse: bool = False, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.sparse = Check(self.cls_name).flag("sparse", sparse)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        self._check_tensors(logits, labels)
        if not logits.shape:
            raise ValueError(f"{self.cls_name}: 'logits' has shape (); expected (batch, classes).")
        surprises = -_log_softmax(_wide(logits))
        if self.sparse:
            losses = self._of_classes(surprises, labels)
        else:
            self._check_shape(labels, logits.shape)
            # A class that a logit of -inf rules out costs nothing unless it is labelled.
            is_ruled_out = ops.logical_and(surprises == math.inf, labels == 0)
            losses = (ops.select(is_ruled_out, 0.0, surprises) * labels).sum(-1)
        return self.get_loss(losses).astype(logits.dtype, copy=False)

    def _of_classes(self, surprises: Tensor, labels: Tensor) -> Any:
        if labels.dtype not in mstype.int_type + mstype.uint_type:
            raise TypeError(
                f"{self.cls_name}: 'labels' is {labels.dtype}; with 'sparse', expected integers."
            )
        self._check_shape(labels, surprises.shape[:-1])
        count = surprises.shape[-1]
        labels = labels.astype(mstype.int64, copy=False)
        is_labelled = labels.expand_dims(-1) == Tensor(np.arange(count), mstype.int64)
        losses = ops.select(is_labelled, surprises, 0.0).sum(-1)
        if self.reduction != "mean":
            return losses
        return ops.select(ops.logical_and(labels >= 0, labels < count), losses, math.nan)


class BCELoss(LossBase):
    """The binary cross entropy, where `logits` holds probabilities, times `weight`."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "none") -> None:
        super().__init__(reduction)
        if weight is not None:
            Check(self.cls_name).instance("weight", weight, Tensor)
        self.weight = weight

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        self._check_pair(logits, labels)
        p = _wide(logits)
        losses = -labels * ops.log(p + _TINY) - (1 - labels) * ops.log(1 - p + _TINY)
        return self.get_loss(losses, _or_one(self.weight)).astype(logits.dtype, copy=False)


class BCEWithLogitsLoss(LossBase):
    """`BCELoss` of the sigmoid of `logits`. `pos_weight` multiplies the term of the label 1."""

    def __init__(
        self,
        reduction: str = "mean",
        weight: Tensor | None = None,
        pos_weight: Tensor | None = None,
    ) -> None:
        super().__init__(reduction)
        for name, given in ("weight", weight), ("pos_weight", pos_weight):
            if isinstance(given, Parameter) or not isinstance(given, Tensor | None):
                expected = "None, or a Tensor that is no Parameter"
                raise TypeError(Check(self.cls_name).message(name, given, expected))
        self.weight = weight
        self.pos_weight = pos_weight

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        self._check_tensors(logits, labels)
        x = _wide(logits)
        losses = _or_one(self.pos_weight) * labels * _softplus(-x) + (1 - labels) * _softplus(x)
        return self.get_loss(losses, _or_one(self.weight)).astype(logits.dtype, copy=False)


def _wide(x: Tensor) -> Tensor:
    return x if x.dtype is mstype.float64 else x.astype(mstype.float32, copy=False)


def _or_one(weight: Tensor | None) -> Tensor | float:
    return 1.0 if weight is None else weight


def _log_softmax(x: Tensor) -> Any:
    shifted = x - ops.stop_gradient(x.max(-1, keepdims=True))
    return shifted - ops.log(ops.exp(shifted).sum(-1, keepdims=True))


def _softplus(x: Tensor) -> Any:
    """`log(1 + exp(x))`. Both terms take the same side at 0, so the gradient is right there too."""
    is_positive = x > 0
    return ops.select(is_positive, x, 0.0) + _log1p(ops.exp(ops.select(is_positive, -x, x)))
