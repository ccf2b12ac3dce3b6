"""Averaged stochastic gradient descent (Polyak and Juditsky, 1992)."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class ASGD(Optimizer):
    """After step t its rate is `rate / (1 + lambd * rate * t)**alpha`; `lambd` decays weights too.

    `ax` holds the mean of each parameter's values since step `t0`.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        check = Check(self.cls_name)
        self.lambd, self.alpha = check.number("lambd", lambd), check.number("alpha", alpha)
        self.t0 = check.number("t0", t0)
        self.mu, self.eta = (
            ParameterTuple(
                Parameter(Tensor(first, mstype.float32), f"{name}_{each.name}")
                for each in self.parameters
            )
            for name, first in (("mu", 1), ("eta", 0))
        )
        self.ax = self.parameters.clone("ax_", "zeros")

    def construct(self, gradients: Tensors) -> bool:
        state = [self.ax, self.mu, self.eta]
        return self._apply_rule(self._rule, [self._regularized(gradients)], state)

    def _rule(
        self, rate: Tensor, gradient: Tensor, weight: Tensor, mean: Tensor, mu: Tensor, eta: Tensor
    ) -> Tensors:
        count = self._step_count()
        eta = ops.select(count == 1, rate, eta)
        weight = weight * (1 - self.lambd * eta) - eta * gradient
        return (
            weight,
            (1 - mu) * mean + mu * weight,
            1 / ops.maximum(count - self.t0, 1.0),
            rate / (1 + self.lambd * rate * count) ** self.alpha,
        )
