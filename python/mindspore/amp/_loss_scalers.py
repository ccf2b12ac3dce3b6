"""Loss scaling for a training loop of one's own."""

import abc
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common._checks import integer, require, require_type
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor


def init_status() -> Tensor:
    """What `all_finite` needs on Ascend. It looks at the values here."""
    return ops.zeros(8, mstype.float32)


def all_finite(inputs: Any, status: Tensor | None = None) -> Tensor:
    """Whether no element of any of the tensors is infinite or NaN."""
    flags: list[Tensor] = []
    ops.hyper_map(lambda x: flags.append(ops.isfinite(x).all()), inputs)
    return ops.Stack()(flags).all()


class LossScaler(abc.ABC):
    """Scales the loss up, so that small gradients survive half precision, and those back down."""

    @abc.abstractmethod
    def scale(self, inputs: Any) -> Any: ...

    @abc.abstractmethod
    def unscale(self, inputs: Any) -> Any: ...

    @abc.abstractmethod
    def adjust(self, grads_finite: Tensor) -> bool: ...


class StaticLossScaler(LossScaler):
    """Always scales by `scale_value`."""

    def __init__(self, scale_value: float) -> None:
        require_type(type(self).__name__, int | float, "a number", scale_value=scale_value)
        require(type(self).__name__, scale_value >= 1, "1 or more", scale_value=scale_value)
        self.scale_value = Parameter(Tensor(scale_value, mstype.float32), name="scale_value")

    def scale(self, inputs: Any) -> Any:
        return ops.hyper_map(lambda x: (x * self.scale_value).astype(x.dtype), inputs)

    def unscale(self, inputs: Any) -> Any:
        return ops.hyper_map(lambda x: (x / self.scale_value).astype(x.dtype), inputs)

    def adjust(self, grads_finite: Tensor) -> bool:
        return False


class DynamicLossScaler(StaticLossScaler):
    """The scale falls by `scale_factor` at a bad step, and rises after `scale_window` good ones."""

    def __init__(self, scale_value: float, scale_factor: int, scale_window: int) -> None:
        super().__init__(scale_value)
        for name, value in ("scale_factor", scale_factor), ("scale_window", scale_window):
            positive = integer("DynamicLossScaler", name, value) > 0
            require("DynamicLossScaler", positive, "1 or more", **{name: value})
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self.counter = Parameter(Tensor(0, mstype.int32), name="counter")

    def adjust(self, grads_finite: Tensor) -> bool:
        scale, count = self.scale_value, (self.counter + 1) % self.scale_window
        raised, lowered = scale * self.scale_factor, ops.maximum(scale / self.scale_factor, 1)
        raised = ops.select((count == 0) & ops.isfinite(raised), raised, scale)
        ops.assign(self.scale_value, ops.select(grads_finite, raised, lowered))
        ops.assign(self.counter, ops.select(grads_finite, count, 0))
        return True
