"""RMSProp (Tieleman and Hinton, 2012)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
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
        self.opt: Any = ops.ApplyCenteredRMSProp() if centered else ops.ApplyRMSProp()

    def construct(self, gradients: Tensors) -> bool:
        state = [self.mg, self.ms, self.moment] if self.centered else [self.ms, self.moment]
        return self._update_each(self._update, self._regularized(gradients), *state)

    def _update(self, rate: Tensor, gradient: Tensor, *variables: Tensor) -> None:
        pair = (gradient, rate) if self.centered else (rate, gradient)
        self.opt(*variables, *pair, self.decay, self.momentum, self.epsilon)
