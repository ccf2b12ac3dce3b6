"""Adagrad (Duchi, Hazan and Singer, 2011)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class Adagrad(Optimizer):
    """Divides the gradient by the root of `accum` plus the sum of its squares so far.

    Without `update_slots`, that sum stays as it is.
    """

    def __init__(
        self,
        params: Any,
        accum: float = 0.1,
        learning_rate: Any = 0.001,
        update_slots: bool = True,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        self.update_slots = check.flag("update_slots", update_slots)
        self.accum = self.parameters.clone("accum", check.non_negative("accum", accum))
        self.opt = ops.ApplyAdagrad(update_slots)

    def construct(self, grads: Tensors) -> bool:
        return self._update_each(self._update, self._regularized(grads), self.accum)

    def _update(self, rate: Tensor, gradient: Tensor, weight: Tensor, squares: Tensor) -> None:
        self.opt(weight, squares, rate, gradient)
