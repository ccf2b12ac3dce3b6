"""What Adam and its relatives share."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


def moving_average(average: Tensor, sample: Tensor, kept: Tensor | float) -> Tensor:
    return kept * average + (1 - kept) * sample


class MomentsOptimizer(Optimizer):
    """It keeps moving averages of each gradient and of its square."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        beta1: float,
        beta2: float,
        eps: float,
        weight_decay: Any,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        self.beta1 = Tensor(check.fraction("beta1", beta1), mstype.float32)
        self.beta2 = Tensor(check.fraction("beta2", beta2), mstype.float32)
        self.eps = Tensor(check.positive("eps", eps), mstype.float32)

    def _next_moments(self, gradient: Tensor, m: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        return (
            moving_average(m, gradient, self.beta1),
            moving_average(v, ops.square(gradient), self.beta2),
        )


class DecoupledOptimizer(MomentsOptimizer):
    """Its weight decay is part of the step, not of the gradient. A subclass defines `_rule`."""

    moments1: ParameterTuple
    moments2: ParameterTuple

    def construct(self, gradients: Tensors) -> bool:
        decays = self._for_each(self.get_weight_decay())
        inputs = [self.gradients_centralization(gradients), decays, self.decay_flags]
        return self._apply_rule(self._rule, inputs, [self.moments1, self.moments2])
