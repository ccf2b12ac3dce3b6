"""A layer, applied at each step of a sequence."""

from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer._base import Layer
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops.primitive import Primitive

__all__ = ["TimeDistributed"]


class TimeDistributed(Layer):
    """Calls `layer` on each slice along `time_axis`, and stacks the results there.

    With `reshape_with_axis` it makes one call, with the time axis moved beside that axis and merged
    into it. The result has the two apart again, and still side by side.
    """

    def __init__(self, layer: Any, time_axis: int, reshape_with_axis: int | None = None) -> None:
        super().__init__()
        check = self._check
        if not isinstance(layer, Cell | Primitive):
            raise TypeError(check.message("layer", layer, "a Cell or an operator"))
        self.layer, self.time_axis = layer, check.integer("time_axis", time_axis)
        if reshape_with_axis is not None:
            check.integer("reshape_with_axis", reshape_with_axis)
        self.reshape_with_axis = reshape_with_axis

    def construct(self, inputs: Tensor) -> Any:
        rank = self._check.instance("inputs", inputs, Tensor).ndim
        self._check.that("inputs.shape", inputs.shape, rank >= 3, "rank 3 or more")
        time = self.time_axis % rank
        if self.reshape_with_axis is None:
            return F.stack([self._result(step) for step in F.unstack(inputs, time)], time)

        partner = self.reshape_with_axis % rank
        self._check.that("reshape_with_axis", partner, partner != time, "not the time axis")
        order = [axis for axis in range(rank) if axis != time]
        place = order.index(partner)
        order.insert(place + (time > partner), time)
        moved = inputs.transpose(order)
        first, second = moved.shape[place : place + 2]
        result = self._result(moved.reshape(*moved.shape[:place], -1, *moved.shape[place + 2 :]))
        is_kept = result.shape[place : place + 1] == (first * second,)
        self._check.that("result.shape", result.shape, is_kept, f"the input's axis {place} kept")
        return result.reshape(*result.shape[:place], first, second, *result.shape[place + 1 :])

    def _result(self, x: Tensor) -> Tensor:
        return self._check.instance("result", self.layer(x), Tensor)
