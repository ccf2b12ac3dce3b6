"""Losses for classes that are rare among the pixels or the samples."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.nn.layer.activation import get_activation
from mindspore.nn.loss.loss import LossBase

_ACTIVATIONS = ("softmax", "logsoftmax", "relu", "relu6", "tanh", "sigmoid")


class DiceLoss(LossBase):
    """`1 - 2 * sum(logits * labels) / (sum(logits**2 + labels**2) + smooth)`."""

    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = Check(self.cls_name).positive("smooth", smooth)

    def construct(self, logits: Tensor, label: Tensor) -> Any:
        self._check_pair(logits, label)
        return self._over((), logits, label)

    def _over(self, axes: tuple[int, ...], logits: Tensor, label: Tensor) -> Any:
        squares = ops.square(logits) + ops.square(label)
        return 1 - 2 * (logits * label).sum(axes) / (squares.sum(axes) + self.smooth)


class MultiClassDiceLoss(DiceLoss):
    """The mean over the classes, along axis 1, of each one's DiceLoss times its row of `weights`.

    The class `ignore_indiex`, which MindSpore spells so, counts as 0.
    """

    def __init__(
        self,
        weights: Tensor | None = None,
        ignore_indiex: int | None = None,
        activation: Any = "softmax",
    ) -> None:
        super().__init__()
        check = Check(self.cls_name)
        if weights is not None:
            check.rank("weights", check.instance("weights", weights, Tensor), 2)
        if ignore_indiex is not None:
            check.integer("ignore_indiex", ignore_indiex)
        if isinstance(activation, str):
            activation = get_activation(check.choice("activation", activation, *_ACTIVATIONS))
        elif activation is not None:
            check.instance("activation", activation, Cell)
        self.weights, self.ignore_indiex, self.activation = weights, ignore_indiex, activation

    def construct(self, logits: Tensor, label: Tensor) -> Any:
        check = Check(self.cls_name)
        self._check_pair(logits, label)
        check.that("logits.shape", logits.shape, logits.ndim >= 2, "rank 2 or more")
        if self.activation is not None:
            logits = self.activation(logits)
        classes = logits.shape[1]
        losses = self._over((0, *range(2, logits.ndim)), logits, label)
        losses = losses * Tensor([each != self.ignore_indiex for each in range(classes)])
        if self.weights is not None:
            check.choice("weights.shape[0]", self.weights.shape[0], classes)
            losses = losses[:, None] * self.weights
        return losses.mean(0)


class FocalLoss(LossBase):
    """The cross entropy along axis 1, times `(1 - p)**gamma` and the class's `weight`.

    The labels have one channel, with a class's number, or a channel for each class.
    """

    def __init__(
        self, weight: Tensor | None = None, gamma: float = 2.0, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction)
        check = Check(self.cls_name)
        if weight is not None:
            check.rank("weight", check.instance("weight", weight, Tensor), 1)
        self.weight, self.gamma = weight, check.number("gamma", gamma)
        self.log_softmax, self.gather_d = ops.LogSoftmax(1), ops.GatherD()

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        check = Check(self.cls_name)
        self._check_tensors(logits, labels)
        check.rank("logits", logits, 2, 3, 4)
        batch, classes, *rest = logits.shape
        check.that("logits.shape", logits.shape, classes > 1, "2 classes or more")
        check.choice("labels.shape", labels.shape, (batch, 1, *rest), logits.shape)
        log_p = self.log_softmax(logits.reshape(batch, classes, -1))
        losses = -log_p * (1 - ops.exp(log_p)) ** self.gamma
        if self.weight is not None:
            losses = losses * self.weight[:, None]
        labels = labels.reshape(batch, labels.shape[1], -1)
        if labels.shape[1] == classes:
            return self.get_loss((losses * labels).mean(2))
        return self.get_loss(self.gather_d(losses, 1, labels.astype(mstype.int32)).mean((1, 2)))
