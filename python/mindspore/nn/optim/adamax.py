"""Adam's variant for the infinity norm (Kingma and Ba, 2015)."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.optim._moments import MomentsOptimizer
from mindspore.nn.optim.optimizer import Tensors


class AdaMax(MomentsOptimizer):
    """Divides Adam's `m` by the gradient's greatest magnitude so far, which fades by `beta2`."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(params, learning_rate, beta1, beta2, eps, weight_decay, loss_scale)
        self.beta1_power = Parameter(Tensor([1], mstype.float32), "beta1_power")
        self.moment1 = self.parameters.clone("moment1", "zeros")
        self.moment2 = self.parameters.clone("moment2", "zeros")
        self.opt = ops.ApplyAdaMax()

    def construct(self, gradients: Tensors) -> bool:
        gradients = self._regularized(gradients)
        ops.assign(self.beta1_power, self.beta1_power * self.beta1)
        return self._update_each(self._update, gradients, self.moment1, self.moment2)

    def _update(self, rate: Tensor, gradient: Tensor, weight: Tensor, m: Tensor, v: Tensor) -> None:
        self.opt(weight, m, v, self.beta1_power, rate, self.beta1, self.beta2, self.eps, gradient)
