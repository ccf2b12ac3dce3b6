"""RMSProp (Tieleman and Hinton, 2012)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim._moments import moving_average
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class RMSProp(Optimizer):
    """Divides the gradient by the root of its mean square, or if `centered` of its variance.

    The mean square starts at 1, and `epsilon` is under the root. `use_locking` has no effect.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        check.flag("use_locking", use_locking)
        self.decay = check.non_negative("decay", decay)
        self.momentum = check.non_negative("momentum", momentum)
        self.epsilon = check.positive("epsilon", epsilon)
        self.centered = check.flag("centered", centered)
        if centered:
            self.mg = self.parameters.clone("mean_grad", "zeros")
        self.ms = self.parameters.clone("mean_square", "ones")
        self.moment = self.parameters.clone("moment", "zeros")

    def construct(self, gradients: Tensors) -> bool:
        state = [self.moment, self.ms, self.mg] if self.centered else [self.moment, self.ms]
        return self._apply_rule(self._rule, [self._regularized(gradients)], state)

    def _rule(
        self,
        rate: Tensor,
        gradient: Tensor,
        weight: Tensor,
        step: Tensor,
        mean_square: Tensor,
        mean: Tensor | None = None,
    ) -> Tensors:
        spread = moving_average(mean_square, ops.square(gradient), self.decay)
        averages = [spread]
        if mean is not None:
            mean = moving_average(mean, gradient, self.decay)
            averages.append(mean)
            spread = ops.maximum(spread - ops.square(mean), 0.0)  # Rounding can take it below.
        step = self.momentum * step + rate * gradient / ops.sqrt(spread + self.epsilon)
        return weight - step, step, *averages
