"""Resilient backpropagation (Riedmiller and Braun, 1993)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class Rprop(Optimizer):
    """Each element steps against its gradient's sign, by a size that starts as the learning rate.

    The size grows by `etas[1]` while the sign holds. When it flips, the size shrinks by `etas[0]`
    and the element rests. `step_sizes` are its bounds.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50.0),
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        check = Check(self.cls_name)
        for name, pair in ("etas", etas), ("step_sizes", step_sizes):
            check.that(name, pair, len(check.instance(name, pair, tuple)) == 2, "two numbers")
        self.etaminus = check.fraction("etas[0]", etas[0])
        self.etaplus = check.above("etas[1]", etas[1], 1)
        least, most = (check.number("step_sizes", each) for each in step_sizes)
        check.that("step_sizes", step_sizes, least <= most, "the lesser first")
        self.step_size_min, self.step_size_max = least, most
        self.prev = self.parameters.clone("prev", "zeros")
        self.step_size = self.parameters.clone("step_size", "zeros")
        self.sign = ops.Sign()

    def construct(self, gradients: Tensors) -> bool:
        state = [self.prev, self.step_size]
        return self._apply_rule(self._rule, [self._regularized(gradients)], state)

    def _rule(
        self, rate: Tensor, gradient: Tensor, weight: Tensor, last: Tensor, size: Tensor
    ) -> Tensors:
        trend = gradient * last
        size = ops.select(self._step_count() == 1, rate, size)
        size = ops.select(trend > 0, size * self.etaplus, size)
        size = ops.select(trend < 0, size * self.etaminus, size)
        size = ops.minimum(ops.maximum(size, self.step_size_min), self.step_size_max)
        gradient = ops.select(trend < 0, 0.0, gradient)
        return weight - self.sign(gradient) * size, gradient, size
