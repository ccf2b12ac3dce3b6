"""Adadelta (Zeiler, 2012)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class Adadelta(Optimizer):
    """Scales the gradient by the root mean square of past steps over that of past gradients."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1.0,
        rho: float = 0.9,
        epsilon: float = 1e-6,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        self.rho, self.epsilon = (
            check.proportion("rho", rho),
            check.non_negative("epsilon", epsilon),
        )
        self.accum = self.parameters.clone("accum", "zeros")
        self.accum_update = self.parameters.clone("accum_update", "zeros")
        self.opt = ops.ApplyAdadelta()

    def construct(self, grads: Tensors) -> bool:
        gradients = self._regularized(grads)
        return self._update_each(self._update, gradients, self.accum, self.accum_update)

    def _update(
        self, rate: Tensor, gradient: Tensor, weight: Tensor, squares: Tensor, steps: Tensor
    ) -> None:
        self.opt(weight, squares, steps, rate, self.rho, self.epsilon, gradient)
