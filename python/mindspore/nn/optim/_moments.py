"""What Adam and its relatives share."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer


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
