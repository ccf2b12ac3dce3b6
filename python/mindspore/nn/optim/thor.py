"""THOR, which is momentum on natural gradients."""

from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.context import ParallelMode, get_auto_parallel_context
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.nn.layer import ClipByNorm, LayerNorm
from mindspore.nn.optim import _curvature
from mindspore.nn.optim.momentum import Momentum
from mindspore.nn.optim.optimizer import Tensors
from mindspore.nn.wrap.grad_reducer import DistributedGradReducer


class thor(Momentum):  # noqa: N801
    """Trains `net`, with each layer's gradient multiplied by the inverse of its curvature.

    `damping` has a value for each step. While the flag `thor` is set, a step measures and inverts
    the curvatures anew; `ConvertModelUtils` sets it for one step in `frequency`. `split_indices`
    groups MindSpore's collectives, and changes nothing here.
    """

    def __init__(
        self,
        net: Cell,
        learning_rate: Any,
        damping: Tensor,
        momentum: float,
        weight_decay: float = 0.0,
        loss_scale: float = 1.0,
        batch_size: int = 32,
        use_nesterov: bool = False,
        decay_filter: Callable[[Parameter], bool] = lambda _: True,
        split_indices: list[int] | None = None,
        enable_clip_grad: bool = False,
        frequency: int = 100,
    ) -> None:
        check = Check("thor")
        weights = check.instance("net", net, Cell).trainable_params()
        super().__init__(weights, learning_rate, momentum, 0.0, loss_scale, use_nesterov)
        self.damping = Tensor(check.instance("damping", damping, Tensor), mstype.float32).ravel()
        is_usable = self.damping.size > 0 and self.damping.asnumpy().min() >= 0
        check.that("damping", damping, is_usable, "one value or more, and none below 0")
        self.weight_decay = Tensor(check.non_negative("weight_decay", weight_decay), mstype.float32)
        self.exec_weight_decay = weight_decay > 0
        self.decay_flags = tuple(map(decay_filter, weights))
        self.batch_size = check.count("batch_size", batch_size)
        self.frequency = check.count("frequency", frequency)
        self.enable_clip_grad = check.flag("enable_clip_grad", enable_clip_grad)
        self.clip_by_norm = ClipByNorm()
        self.thor = True

        positions = {id(weight): index for index, weight in enumerate(weights)}
        by_weight = {id(each.weight): each for each in _curvature.watch(net)}
        self._curvatures = {positions[key]: by_weight[key] for key in by_weight if key in positions}
        layers = [cell for _, cell in net.cells_and_names() if isinstance(cell, LayerNorm)]
        self._of_layer_norms = {
            positions[id(x)] for each in layers for x in each.trainable_params()
        }
        factors = (x for each in self._curvatures.values() for x in (each.matrix_a, each.matrix_g))
        self.inverses = ParameterTuple(factors).clone("inverse")
        self.grad_reducer: Callable[..., Any] = tuple
        if get_auto_parallel_context("parallel_mode") == ParallelMode.DATA_PARALLEL:
            self.grad_reducer = DistributedGradReducer(self.inverses, None)

    def get_frequency(self) -> int:
        return self.frequency

    def construct(self, gradients: Tensors) -> bool:
        step = ops.minimum(self.global_step, self.damping.size - 1)
        damping = ops.gather(self.damping, step, 0).reshape(())
        if self.thor:
            self._invert(damping)
        steps = [x.astype(mstype.float32) for x in self.scale_grad(self._checked(gradients))]
        pairs = zip(self._curvatures.items(), self.inverses[::2], self.inverses[1::2], strict=True)
        for (index, curvature), a, g in pairs:
            steps[index] = curvature.preconditioned(steps[index], a, g)
        for index in self._of_layer_norms:
            steps[index] /= steps[index] ** 2 / self.batch_size + ops.sqrt(damping)
        decayed = self.decay_weight(steps)
        if self.enable_clip_grad:
            decayed = [self.clip_by_norm(x, 1.0) for x in decayed]
        narrowed = [x.astype(w.dtype) for x, w in zip(decayed, self.parameters, strict=True)]
        return self._update_each(self._update, narrowed, self.moments)

    def _invert(self, damping: Tensor) -> None:
        settings = damping, self.batch_size, self.loss_scale
        found = [x for each in self._curvatures.values() for x in each.inverses(*settings)]
        for stored, inverse in zip(self.inverses, self.grad_reducer(found), strict=True):
            ops.assign(stored, inverse)
