"""LAMB (You et al., 2020)."""

from typing import Any

from mindspore import ops
from mindspore.common.tensor import Tensor
from mindspore.nn.optim._moments import MomentsOptimizer, moving_average
from mindspore.nn.optim.optimizer import Tensors

_MOST_TRUST = 10.0


class Lamb(MomentsOptimizer):
    """Adam's step plus the weight decay, scaled to the norm of the parameter, by 10 at most."""

    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(params, learning_rate, beta1, beta2, eps, weight_decay)
        self.params = self.parameters
        self.moments1 = self.parameters.clone("lamb_m", "zeros")
        self.moments2 = self.parameters.clone("lamb_v", "zeros")

    def construct(self, gradients: Tensors) -> bool:
        decays = self._for_each(self.get_weight_decay())
        inputs = [self.gradients_centralization(gradients), decays, self.decay_flags]
        return self._apply_rule(self._rule, inputs, [self.moments1, self.moments2])

    def _rule(
        self,
        rate: Tensor,
        gradient: Tensor,
        decay: Tensor,
        decays: bool,
        weight: Tensor,
        m: Tensor,
        v: Tensor,
    ) -> Tensors:
        m = moving_average(m, gradient, self.beta1)
        v = moving_average(v, ops.square(gradient), self.beta2)
        count = self._step_count()
        mean, mean_square = m / (1 - self.beta1**count), v / (1 - self.beta2**count)
        step = mean / (ops.sqrt(mean_square) + self.eps)
        pull = decay * weight
        # MindSpore measures a slightly different step: `eps` is under the root, and all decay.
        measured = mean / ops.sqrt(mean_square + self.eps) + pull
        trust = _trust(weight, gradient, measured)
        return weight - rate * trust * (step + pull if decays else step), m, v


def _trust(weight: Tensor, gradient: Tensor, step: Tensor) -> Any:
    weight_norm, gradient_norm, step_norm = (
        ops.sqrt(ops.square(x).sum()) for x in (weight, gradient, step)
    )
    is_defined = ops.logical_and(weight_norm > 0, gradient_norm > 0)
    return ops.select(is_defined, ops.minimum(weight_norm / step_norm, _MOST_TRUST), 1.0)
