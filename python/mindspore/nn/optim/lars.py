"""Layer-wise adaptive rate scaling (You, Gitman and Ginsburg, 2017)."""

from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common.parameter import Parameter
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.nn.optim.optimizer import Optimizer, Tensors

_BORROWED = """parameters param_length global_step learning_rate is_group_lr weight_decay
    decay_flags loss_scale need_scale reciprocal_scale"""


def _is_kernel(parameter: Parameter) -> bool:
    return "LayerNorm" not in parameter.name and "bias" not in parameter.name


class LARS(Optimizer):
    """Scales each gradient to `coefficient` times its parameter's norm, then calls `optimizer`.

    It takes over that optimizer's loss scale and weight decay, so a parameter that `lars_filter`
    rejects does not decay. With `use_clip`, the scale is divided by the rate, and held to 1.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        epsilon: float = 1e-5,
        coefficient: float = 0.001,
        use_clip: bool = False,
        lars_filter: Callable[[Parameter], Any] = _is_kernel,
    ) -> None:
        Cell.__init__(self, auto_prefix=False)
        check = Check(self.cls_name)
        self.opt = check.instance("optimizer", optimizer, Optimizer)
        for name in _BORROWED.split():
            setattr(self, name, getattr(optimizer, name))
        optimizer.need_scale = optimizer.exec_weight_decay = False
        optimizer.decay_flags = (False,) * self.param_length
        self.lars_flag = tuple(map(lars_filter, self.parameters))
        self.lars = ops.LARSUpdate(
            check.number("epsilon", epsilon),
            check.number("coefficient", coefficient),
            check.flag("use_clip", use_clip),
        )

    def construct(self, gradients: Tensors) -> Any:
        gradients = list(self.scale_grad(self._checked(gradients)))
        rates, decays = map(self._for_each, (self._current_lr(), self.get_weight_decay()))
        for i, weight in enumerate(self.parameters):
            if self.lars_flag[i]:
                squares = ops.square(weight).sum(), ops.square(gradients[i]).sum()
                decay = decays[i] / self.loss_scale if self.decay_flags[i] else 0.0
                gradients[i] = self.lars(weight, gradients[i], *squares, decay, rates[i])
        return self.opt(tuple(gradients))
