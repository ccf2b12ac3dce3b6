"""The loss functions. Each takes a network's outputs, `logits`, and the `labels`."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell

_REDUCTIONS = ("mean", "sum", "none")
# It keeps the logarithm of a probability of 0 finite.
_TINY = 1e-12

_softplus = ops.Softplus()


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
        self.softmax_cross_entropy, self.one_hot = ops.SoftmaxCrossEntropyWithLogits(), ops.OneHot()
        self.sparse_softmax_cross_entropy = ops.SparseSoftmaxCrossEntropyWithLogits()

    def construct(self, logits: Tensor, labels: Tensor) -> Any:
        self._check_tensors(logits, labels)
        if not logits.shape:
            raise ValueError(f"{self.cls_name}: 'logits' has shape (); expected (batch, classes).")
        if self.sparse and labels.dtype not in mstype.int_type + mstype.uint_type:
            raise TypeError(
                f"{self.cls_name}: 'labels' is {labels.dtype}; with 'sparse', expected integers."
            )
        batch, classes = logits.shape[:-1], logits.shape[-1]
        self._check_shape(labels, batch if self.sparse else logits.shape)
        if len(batch) != 1:
            logits = logits.reshape(-1, classes)
            labels = labels.reshape(-1, *labels.shape[len(batch) :])
        if self.sparse and self.reduction == "mean":
            return self.sparse_softmax_cross_entropy(logits, labels)

        wide = _wide(logits)
        shares = self.one_hot(labels, classes, 1.0, 0.0) if self.sparse else labels
        losses, _ = self.softmax_cross_entropy(wide, shares.astype(wide.dtype, copy=False))
        return self.get_loss(losses.reshape(batch)).astype(logits.dtype, copy=False)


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
