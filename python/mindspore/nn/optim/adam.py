"""Adam (Kingma and Ba, 2015), with the weight decay in the gradient or apart from it."""

from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.optim._moments import MomentsOptimizer
from mindspore.nn.optim.optimizer import Tensors


class Adam(MomentsOptimizer):
    """The step is `m / (sqrt(v) + eps)`, times a factor that corrects the bias of both moments.

    `use_locking` has no effect.
    """

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(params, learning_rate, beta1, beta2, eps, weight_decay, loss_scale)
        check = Check(self.cls_name)
        self.use_locking = check.flag("use_locking", use_locking)
        self.use_nesterov = check.flag("use_nesterov", use_nesterov)
        self.beta1_power = Parameter(Tensor([1], mstype.float32), "beta1_power")
        self.beta2_power = Parameter(Tensor([1], mstype.float32), "beta2_power")
        self.moment1 = self.parameters.clone("moment1", "zeros")
        self.moment2 = self.parameters.clone("moment2", "zeros")
        self.opt = self.sparse_opt = ops.Adam(use_locking, use_nesterov)

    def construct(self, gradients: Tensors) -> bool:
        gradients = self._regularized(gradients)
        ops.assign(self.beta1_power, self.beta1_power * self.beta1)
        ops.assign(self.beta2_power, self.beta2_power * self.beta2)
        return self._update_each(self._update, gradients, self.moment1, self.moment2)

    def _update(self, rate: Tensor, gradient: Tensor, weight: Tensor, m: Tensor, v: Tensor) -> None:
        powers, betas = (self.beta1_power, self.beta2_power), (self.beta1, self.beta2)
        self.opt(weight, m, v, *powers, rate, *betas, self.eps, gradient)


class AdamOffload(Adam):
    """Adam. MindSpore's keeps the moments on the host; here they are beside the parameters."""


class AdamWeightDecay(MomentsOptimizer):
    """The step is `m / (sqrt(v) + eps) + weight_decay * weight`, with no correction of bias."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(params, learning_rate, beta1, beta2, eps, weight_decay)
        self.moments1 = self.parameters.clone("adam_m", "zeros")
        self.moments2 = self.parameters.clone("adam_v", "zeros")
        self.opt = ops.AdamWeightDecay()

    def construct(self, gradients: Tensors) -> bool:
        pairs = zip(self._for_each(self.get_weight_decay()), self.decay_flags, strict=True)
        decays = [decay if flag else 0.0 for decay, flag in pairs]
        gradients = self.gradients_centralization(gradients)
        return self._update_each(self._update, gradients, self.moments1, self.moments2, decays)

    def _update(
        self, rate: Tensor, gradient: Tensor, weight: Tensor, m: Tensor, v: Tensor, decay: Any
    ) -> None:
        self.opt(weight, m, v, rate, self.beta1, self.beta2, self.eps, decay, gradient)
