"""Training with a scaled loss, which keeps small gradients from vanishing in half precision."""

import functools
from collections.abc import Sequence
from typing import Any

from mindspore import context, ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import all_reduce
from mindspore.communication._world import world
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.nn.wrap._conditional import undone_if
from mindspore.nn.wrap.cell_wrapper import TrainOneStepCell


class _LossScaleUpdateCell(Cell):
    """It is called with the scale, which it may assign, and whether the gradients overflowed.

    It returns whether to skip the update.
    """

    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        self.loss_scale_value = Check(self.cls_name).positive("loss_scale_value", loss_scale_value)

    def get_loss_scale(self) -> float:
        """The scale to start with."""
        return self.loss_scale_value


class FixedLossScaleUpdateCell(_LossScaleUpdateCell):
    """Leaves the scale as it is."""

    def construct(self, _: Parameter, overflow: Tensor) -> Tensor:
        return overflow


class DynamicLossScaleUpdateCell(_LossScaleUpdateCell):
    """Divides the scale by `scale_factor` at each overflow, but not below 1.

    It multiplies the scale by that factor after every `scale_window` steps in a row without one.
    """

    def __init__(self, loss_scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__(loss_scale_value)
        check = Check(self.cls_name)
        self.scale_factor = Tensor(check.positive("scale_factor", scale_factor), mstype.float32)
        self.scale_window = Tensor(check.count("scale_window", scale_window), mstype.int32)
        self.minimum_loss_scale = Tensor(1, mstype.float32)
        self.cur_iter = Parameter(1, "current_iterator_step")
        # The last step at which the scale fell or rose.
        self.last_overflow_iter = Parameter(0, "last_overflow_iterator_step")

    def construct(self, loss_scale: Parameter, overflow: Tensor) -> Tensor:
        falls = ops.reshape(overflow, ())
        is_due = self.cur_iter - self.last_overflow_iter >= self.scale_window
        lowered = ops.maximum(loss_scale / self.scale_factor, self.minimum_loss_scale)
        otherwise = ops.select(is_due, loss_scale * self.scale_factor, loss_scale)
        ops.assign(loss_scale, ops.select(falls, lowered, otherwise))
        last = ops.select(ops.logical_or(falls, is_due), self.cur_iter, self.last_overflow_iter)
        ops.assign(self.last_overflow_iter, last)
        ops.assign_add(self.cur_iter, 1)
        return overflow


class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """A step on the scaled loss, which updates nothing if a gradient is infinite or NaN.

    `scale_sense` is the scale as a tensor, or a cell that updates it. The step returns the loss,
    whether the gradients overflowed, and the scale for the next step.
    """

    def __init__(self, network: Cell, optimizer: Cell, scale_sense: Cell | Tensor) -> None:
        super().__init__(network, optimizer, sens=None)
        check = Check(self.cls_name)
        self.loss_scaling_manager = None
        if isinstance(scale_sense, Cell):
            self.loss_scaling_manager = scale_sense
            scale_sense = Tensor(scale_sense.get_loss_scale(), mstype.float32)
        elif not isinstance(scale_sense, Tensor):
            raise TypeError(check.message("scale_sense", scale_sense, "a Tensor or a Cell"))
        if scale_sense.shape not in ((), (1,)):
            raise ValueError(
                f"{self.cls_name}: 'scale_sense' has shape {scale_sense.shape}; "
                "expected () or (1,)."
            )
        self.scale_sense = Parameter(scale_sense, "scale_sense")

        # What MindSpore gives subclasses to build their `construct` from.
        self.hyper_map = ops.HyperMap()
        self.reduce_sum = ops.ReduceSum()
        self.less_equal = ops.LessEqual()
        self.allreduce = ops.AllReduce()
        self.base = Tensor(1, mstype.float32)
        self.is_distributed = self.parallel_mode != context.ParallelMode.STAND_ALONE
        self.gpu_target = context.get_context("device_target") == "GPU"

    def construct(self, *inputs: Any) -> tuple[Any, Tensor, Tensor]:
        loss = self.network(*inputs)
        status, scale = self.start_overflow_check(loss, self.scale_sense)
        scale = scale.reshape(()).astype(mstype.float32, copy=False)
        scaled = self.grad(self.network, self.weights)(*inputs, scale)
        gradients = self.grad_reducer(
            tuple((x / scale).astype(x.dtype, copy=False) for x in scaled)
        )
        overflow = self.get_overflow_status(status, gradients)
        with undone_if(ops.reshape(self.process_loss_scale(overflow), ()), self.optimizer):
            self.optimizer(gradients)
        return loss, overflow, self.scale_sense.value()

    def set_sense_scale(self, sens: Tensor) -> None:
        """Sets the scale for the next step."""
        self.scale_sense.set_data(Check(self.cls_name).instance("sens", sens, Tensor))

    def start_overflow_check(self, pre_cond: Any, compute_input: Any) -> tuple[bool, Any]:
        """A status for `get_overflow_status`, and `compute_input`. There is no flag to clear."""
        return False, compute_input

    def get_overflow_status(self, status: Any, compute_output: Sequence[Tensor]) -> Tensor:
        """Whether any of the tensors in `compute_output` holds an infinity or a NaN."""
        are_finite = (ops.isfinite(x).all() for x in compute_output)
        overflow: Tensor = ops.logical_not(functools.reduce(ops.logical_and, are_finite))
        # The ranks must all skip the step, though some gradients are a rank's own.
        return all_reduce(overflow, world.ranks, "max") if self.reducer_flag else overflow

    def process_loss_scale(self, overflow: Tensor) -> Any:
        """Updates the scale, and returns whether to skip the optimizer."""
        if self.loss_scaling_manager is None:
            return overflow
        return self.loss_scaling_manager(self.scale_sense, overflow)


# A pipeline's step is one program, and needs no wrapper of its own.
_TrainPipelineWithLossScaleCell = TrainOneStepWithLossScaleCell
