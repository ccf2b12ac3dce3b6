"""Follow the regularized leader (McMahan et al., 2013)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class FTRL(Optimizer):
    """Sets each weight from sums over all steps, under the penalties `l1` and `l2`.

    It takes one fixed learning rate. Weight decay spares no parameter for its name.
    """

    def __init__(
        self,
        params: Any,
        initial_accum: float = 0.1,
        learning_rate: Any = 0.001,
        lr_power: float = -0.5,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        is_fixed = not (self.dynamic_lr or self.is_group_lr)
        self.lr = check.that("learning_rate", learning_rate, is_fixed, "one number for all groups")
        self.lr_power = check.number("lr_power", lr_power)
        check.that("lr_power", lr_power, lr_power <= 0, "0 or less")
        self.l1, self.l2 = check.non_negative("l1", l1), check.non_negative("l2", l2)
        if not self.is_group:
            self.decay_flags = (True,) * self.param_length
        first = check.non_negative("initial_accum", initial_accum)
        self.moments = self.parameters.clone("moments", first)
        self.linear = self.parameters.clone("linear", "zeros")
        self.opt = self.sparse_opt = ops.ApplyFtrl(check.flag("use_locking", use_locking))

    def construct(self, grads: Tensors) -> bool:
        return self._update_each(self._update, self._regularized(grads), self.moments, self.linear)

    def _update(
        self, rate: Tensor, gradient: Tensor, weight: Tensor, squares: Tensor, linear: Tensor
    ) -> None:
        self.opt(weight, squares, linear, gradient, rate, self.l1, self.l2, self.lr_power)
