"""Losses over many classes, besides SoftmaxCrossEntropyWithLogits."""

from collections.abc import Sequence
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.loss.loss import LossBase


class NLLLoss(LossBase):
    """Minus the log-probability, along axis 1, of each label, times that class's `weight`.

    A mean is divided by the sum of those weights. A label of `ignore_index` has a weight of 0.
    """

    def __init__(
        self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction)
        check = Check(self.cls_name)
        if weight is not None:
            check.rank("weight", check.instance("weight", weight, Tensor), 1)
        self.weight, self.ignore_index = weight, check.integer("ignore_index", ignore_index)
        self.gather_d = ops.GatherD()

    def construct(self, logits: Tensor, labels: Tensor) -> Any:
        self._check_tensors(logits, labels)
        return self._of_classes(logits, labels, 0.0)

    def _weighted(self, log_p: Tensor) -> Any:
        if self.weight is None:
            return log_p
        Check(self.cls_name).choice("weight.shape", self.weight.shape, log_p.shape[1:2])
        return log_p * self.weight.reshape(-1, *[1] * (log_p.ndim - 2))

    def _of_classes(self, log_p: Tensor, labels: Tensor, smoothing: float) -> Any:
        if log_p.ndim == 1:
            return self._of_classes(log_p[None], labels.reshape(1), smoothing).reshape(())
        self._check_shape(labels, log_p.shape[:1] + log_p.shape[2:])
        counts = labels != self.ignore_index
        labels = ops.select(counts, labels, 0)
        weighted = self._weighted(log_p)
        gains = self.gather_d(weighted, 1, labels[:, None]).squeeze(1)
        if smoothing:
            gains = (1 - smoothing) * gains + smoothing * weighted.mean(1)
        losses = ops.select(counts, -gains, 0.0)
        if self.reduction != "mean":
            return self.get_loss(losses)
        shares = 1.0 if self.weight is None else ops.gather(self.weight, labels, 0)
        return self.get_loss(losses, 1 / (counts.astype(mstype.float32) * shares).mean())


class CrossEntropyLoss(NLLLoss):
    """The NLLLoss of the log-softmax. A label is a class's number, or a probability for each class.

    The share `label_smoothing` of a label is spread evenly over the classes.
    """

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(weight, ignore_index, reduction)
        self.label_smoothing = Check(self.cls_name).proportion("label_smoothing", label_smoothing)

    def construct(self, logits: Tensor, labels: Tensor) -> Any:
        self._check_tensors(logits, labels)
        axis, smoothing = min(logits.ndim - 1, 1), self.label_smoothing
        log_p = ops.LogSoftmax(axis)(logits)
        if labels.dtype not in mstype.float_type:
            return self._of_classes(log_p, labels, smoothing)
        self._check_shape(labels, logits.shape)
        labels = (1 - smoothing) * labels + smoothing / logits.shape[axis]
        return self.get_loss(-(self._weighted(log_p) * labels).sum(axis))


class KLDivLoss(LossBase):
    """`labels * (log(labels) - logits)`. The reduction "batchmean" is the sum for a mean sample."""

    def __init__(self, reduction: str = "mean") -> None:
        self.is_by_sample = reduction == "batchmean"
        super().__init__("sum" if self.is_by_sample else reduction)
        self.kl_div_loss = ops.KLDivLoss(self.reduction)

    def construct(self, logits: Tensor, labels: Tensor) -> Any:
        loss = self.kl_div_loss(logits, labels)
        return loss / len(logits) if self.is_by_sample else loss


class SampledSoftmaxLoss(LossBase):
    """Estimates each sample's cross entropy from its own classes and `num_sampled` others.

    `sampled_values` replaces the uniform draw: it holds the classes, and how often the true and
    the drawn ones are expected. As in MindSpore, `reduction` has no effect.
    """

    def __init__(
        self,
        num_sampled: int,
        num_classes: int,
        num_true: int = 1,
        sampled_values: Sequence[Tensor] | None = None,
        remove_accidental_hits: bool = True,
        seed: int = 0,
        reduction: str = "none",
    ) -> None:
        super().__init__(reduction)
        check = Check(self.cls_name)
        for name, count in ("num_sampled", num_sampled), ("num_true", num_true):
            check.that(
                name, count, check.count(name, count) <= num_classes, f"{num_classes} or less"
            )
        check.non_negative("seed", seed)
        if sampled_values is not None:
            if not isinstance(sampled_values, tuple | list):
                raise TypeError(check.message("sampled_values", sampled_values, "a tuple or list"))
            check.choice("len(sampled_values)", len(sampled_values), 3)
        self.num_true, self.sampled_values = num_true, sampled_values
        self.sampler = ops.UniformCandidateSampler(
            num_true, num_sampled, True, num_classes, seed, remove_accidental_hits
        )
        self.matmul, self.log_softmax = ops.MatMul(transpose_b=True), ops.LogSoftmax()

    def construct(self, weights: Tensor, biases: Tensor, labels: Tensor, logits: Tensor) -> Any:
        self._check_tensors(logits, labels)
        labels = labels.reshape(-1, self.num_true)
        drawn, true_counts, drawn_counts = self.sampled_values or self.sampler(labels)
        drawn = drawn.astype(mstype.int32)
        own = (ops.gather(weights, labels, 0) * logits[:, None]).sum(2)
        others = self.matmul(logits, ops.gather(weights, drawn, 0))
        scores = [
            own + ops.gather(biases, labels, 0) - ops.log(true_counts),
            others + ops.gather(biases, drawn, 0) - ops.log(drawn_counts),
        ]
        return -self.log_softmax(ops.concat(scores, 1))[:, : self.num_true].mean(1)
