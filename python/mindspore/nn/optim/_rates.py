"""Learning rates and weight decays: each is a tensor, or a cell that maps the step to one."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell

Rate = Tensor | Cell


class StoredRate(Cell):
    """A parameter as a schedule: one rate for every step, or a vector with a rate for each."""

    def __init__(self, learning_rate: Parameter) -> None:
        super().__init__()
        self.learning_rate = learning_rate

    def construct(self, global_step: Tensor) -> Any:
        stored = self.learning_rate
        return ops.gather(stored, global_step, 0) if stored.ndim else stored.value()


class _ScaledSchedule(Cell):
    def __init__(self, weight_decay: Cell, loss_scale: float) -> None:
        super().__init__()
        self.weight_decay = weight_decay
        self.loss_scale = loss_scale

    def construct(self, global_step: Tensor) -> Any:
        return self.weight_decay(global_step) * self.loss_scale


def read_learning_rate(check: Check, given: Any, name: str) -> Parameter | Cell:
    """What holds numbers is stored in a parameter called `name`."""
    if isinstance(given, Cell):
        return given
    if not isinstance(given, Iterable):
        return Parameter(Tensor(check.non_negative("learning_rate", given), mstype.float32), name)
    values = np.asarray(given if isinstance(given, Tensor | np.ndarray) else list(given))
    if values.dtype.kind not in "fiu":
        raise TypeError(check.message("learning_rate", given, "numbers or a schedule"))
    if values.ndim > 1 or not values.size:
        raise ValueError(
            f"{check.subject}: 'learning_rate' has shape {values.shape}; expected one rate, or a "
            "vector with one for each step."
        )
    stored = Parameter(Tensor(values, mstype.float32), name)
    return StoredRate(stored) if stored.ndim else stored


def check_equal_lengths(check: Check, rates: Iterable[Rate]) -> None:
    lengths = {rate.learning_rate.size for rate in rates if isinstance(rate, StoredRate)}
    if len(lengths) > 1:
        raise ValueError(
            f"{check.subject}: the lists of learning rates have lengths {sorted(lengths)}; "
            "expected one length."
        )


def read_weight_decay(check: Check, given: Any, loss_scale: float) -> Rate:
    """It is scaled as the gradients are, to which it is added."""
    if isinstance(given, Cell):
        return _ScaledSchedule(given, loss_scale)
    return Tensor(check.non_negative("weight_decay", given) * loss_scale, mstype.float32)


def value_at(step: Tensor, rates: Any) -> Any:
    """The value of a rate, or a tuple for several. A schedule that they share runs once."""
    if not isinstance(rates, tuple):
        return rates(step) if isinstance(rates, Cell) else rates
    distinct = {id(rate): rate for rate in rates}
    values = {key: value_at(step, rate) for key, rate in distinct.items()}
    return tuple(values[id(rate)] for rate in rates)
