"""Stochastic gradient descent."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim.optimizer import Optimizer, Tensors


class SGD(Optimizer):
    """As `Momentum`, but each gradient after the first enters `v` times `1 - dampening`.

    Weight decay spares no parameter for its name.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: Any = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        check = Check(self.cls_name)
        momentum = check.non_negative("momentum", momentum)
        self.dampening = check.non_negative("dampening", dampening)
        self.nesterov = check.flag("nesterov", nesterov)
        if nesterov and (dampening or not momentum):
            raise ValueError(
                f"{self.cls_name}: 'momentum' is {momentum} and 'dampening' is {dampening}; with "
                "'nesterov', expected some momentum and no dampening."
            )
        if not self.is_group:
            self.decay_flags = (True,) * self.param_length
        self.momentum = Parameter(Tensor(momentum, mstype.float32), "momentum")
        self.accum = self.parameters.clone("accum", "zeros")
        # 1 until `accum` has taken its first gradient.
        self.stat = self.parameters.clone("stat", "ones")
        self.opt = ops.SGD(self.dampening, nesterov=nesterov)

    def construct(self, gradients: Tensors) -> bool:
        gradients = self.scale_grad(self.decay_weight(self.gradients_centralization(gradients)))
        return self._update_each(self._update, gradients, self.accum, self.stat)

    def _update(
        self, rate: Tensor, gradient: Tensor, weight: Tensor, accum: Tensor, stat: Tensor
    ) -> None:
        self.opt(weight, gradient, rate, accum, self.momentum, stat)
