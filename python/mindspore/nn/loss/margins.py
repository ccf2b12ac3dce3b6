"""Losses whose labels are 1 or -1."""

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.loss.loss import LossBase


class SoftMarginLoss(LossBase):
    """`log(1 + exp(-labels * logits))`."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.soft_margin_loss = ops.SoftMarginLoss(reduction)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.soft_margin_loss(logits, labels)


class CosineEmbeddingLoss(LossBase):
    """Along axis 1: `1 - cosine` for the label 1, and `max(0, cosine - margin)` for -1."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        check = Check(self.cls_name)
        self.margin = check.number("margin", margin)
        check.that("margin", margin, abs(margin) <= 1, "from -1 to 1")

    def construct(self, logits_x1: Tensor, logits_x2: Tensor, labels: Tensor) -> Tensor:
        self._check_tensors(logits_x1, labels)
        Check(self.cls_name).choice("logits_x2.shape", logits_x2.shape, logits_x1.shape)
        first, second = (ops.sqrt(ops.square(x).sum(1)) for x in (logits_x1, logits_x2))
        cosine = (logits_x1 * logits_x2).sum(1) / (first * second)
        self._check_shape(labels, cosine.shape)
        apart = ops.select(labels == -1, ops.maximum(cosine - self.margin, 0.0), 0.0)
        return self.get_loss(ops.select(labels == 1, 1 - cosine, apart))


class MarginRankingLoss(LossBase):
    """`max(0, margin - target * (input1 - input2))`."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = Check(self.cls_name).number("margin", margin)

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        self._check_pair(input1, target)
        self._check_pair(input2, target)
        return self.get_loss(ops.maximum(self.margin - target * (input1 - input2), 0.0))
