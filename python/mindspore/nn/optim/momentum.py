"""Gradient descent with momentum."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class Momentum(Optimizer):
    """`v = momentum * v + g`, and the step is `v`, or with `use_nesterov` `g + momentum * v`."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        momentum: float,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        momentum = check.non_negative("momentum", momentum)
        self.momentum = Parameter(Tensor(momentum, mstype.float32), "momentum")
        self.use_nesterov = check.flag("use_nesterov", use_nesterov)
        self.params = self.parameters
        self.moments = self.parameters.clone("moments", "zeros")
        self.opt = ops.ApplyMomentum(use_nesterov)

    def construct(self, gradients: Tensors) -> bool:
        return self._update_each(self._update, self._regularized(gradients), self.moments)

    def _update(self, rate: Tensor, gradient: Tensor, weight: Tensor, velocity: Tensor) -> None:
        self.opt(weight, velocity, rate, gradient, self.momentum)
