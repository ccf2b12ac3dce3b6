"""Adagrad with forward-backward splitting (Duchi and Singer, 2009)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class ProximalAdagrad(Optimizer):
    """Adagrad's step, after which each weight shrinks under the penalties `l1` and `l2`."""

    def __init__(
        self,
        params: Any,
        accum: float = 0.1,
        learning_rate: Any = 0.001,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        self.accum = self.parameters.clone("accum", check.non_negative("accum", accum))
        self.l1, self.l2 = check.non_negative("l1", l1), check.non_negative("l2", l2)
        self.opt = ops.ApplyProximalAdagrad(check.flag("use_locking", use_locking))

    def construct(self, grads: Tensors) -> bool:
        return self._update_each(self._update, self._regularized(grads), self.accum)

    def _update(self, rate: Tensor, gradient: Tensor, weight: Tensor, squares: Tensor) -> None:
        self.opt(weight, squares, rate, self.l1, self.l2, gradient)
