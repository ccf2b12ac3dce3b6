"""Cells that map the number of steps taken so far to a learning rate."""

import math
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell

__all__ = [
    "CosineDecayLR",
    "ExponentialDecayLR",
    "InverseDecayLR",
    "NaturalExpDecayLR",
    "PolynomialDecayLR",
    "WarmUpLR",
]

_ceil = ops.Ceil()


def _as_float(step: Tensor) -> Any:
    return ops.cast(step, mstype.float32)


def _progress(step: Tensor, length: Tensor | int) -> Any:
    """It rises from 0 to 1 in `length` steps, and stays there."""
    return ops.minimum(_as_float(step), length) / length


class LearningRateSchedule(Cell):
    """The base of the schedules. A subclass defines `construct(global_step)`."""

    def __init__(self) -> None:
        super().__init__()


class _PeriodicDecay(LearningRateSchedule):
    def __init__(
        self, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False
    ) -> None:
        super().__init__()
        check = Check(self.cls_name)
        self.learning_rate = check.positive("learning_rate", learning_rate)
        self.decay_rate = check.positive("decay_rate", decay_rate)
        self.decay_steps = check.count("decay_steps", decay_steps)
        self.is_stair = check.flag("is_stair", is_stair)

    def _periods(self, step: Tensor) -> Any:
        periods = _as_float(step) / self.decay_steps
        return ops.floor(periods) if self.is_stair else periods


class ExponentialDecayLR(_PeriodicDecay):
    """`learning_rate * decay_rate ** p`, with `p = step / decay_steps`, floored if `is_stair`."""

    def construct(self, global_step: Tensor) -> Any:
        return self.learning_rate * self.decay_rate ** self._periods(global_step)


class NaturalExpDecayLR(_PeriodicDecay):
    """`learning_rate * exp(-decay_rate * step)`. With `is_stair` it falls every `decay_steps`."""

    def construct(self, global_step: Tensor) -> Any:
        steps = self._periods(global_step) * self.decay_steps
        return self.learning_rate * ops.exp(-self.decay_rate * steps)


class InverseDecayLR(_PeriodicDecay):
    """`learning_rate / (1 + decay_rate * p)`, with `p` as in `ExponentialDecayLR`."""

    def construct(self, global_step: Tensor) -> Any:
        return self.learning_rate / (1 + self.decay_rate * self._periods(global_step))


class CosineDecayLR(LearningRateSchedule):
    """Falls from `max_lr` to `min_lr` along half a cosine wave, and stays there."""

    def __init__(self, min_lr: float, max_lr: float, decay_steps: int) -> None:
        super().__init__()
        check = Check(self.cls_name)
        self.min_lr = check.non_negative("min_lr", min_lr)
        self.max_lr = check.above("max_lr", max_lr, self.min_lr)
        self.decay_steps = check.count("decay_steps", decay_steps)

    def construct(self, global_step: Tensor) -> Any:
        wave = ops.cos(math.pi * _progress(global_step, self.decay_steps))
        return self.min_lr + (self.max_lr - self.min_lr) / 2 * (1 + wave)


class PolynomialDecayLR(LearningRateSchedule):
    """Falls to `end_learning_rate` as `(1 - step / decay_steps) ** power`, and stays there.

    With `update_decay_steps`, the end moves on by `decay_steps` whenever it is passed.
    """

    def __init__(
        self,
        learning_rate: float,
        end_learning_rate: float,
        decay_steps: int,
        power: float,
        update_decay_steps: bool = False,
    ) -> None:
        super().__init__()
        check = Check(self.cls_name)
        self.start_learning_rate = check.positive("learning_rate", learning_rate)
        self.end_learning_rate = check.non_negative("end_learning_rate", end_learning_rate)
        self.decay_steps = check.count("decay_steps", decay_steps)
        self.power = check.positive("power", power)
        self.update_decay_steps = check.flag("update_decay_steps", update_decay_steps)

    def construct(self, global_step: Tensor) -> Any:
        end: Tensor | int = self.decay_steps
        if self.update_decay_steps:
            end *= ops.maximum(_ceil(_as_float(global_step) / end), 1)
        left = (1 - _progress(global_step, end)) ** self.power
        return self.end_learning_rate + (self.start_learning_rate - self.end_learning_rate) * left


class WarmUpLR(LearningRateSchedule):
    """Rises in a line from 0 to `learning_rate`, and stays there."""

    def __init__(self, learning_rate: float, warmup_steps: int) -> None:
        super().__init__()
        check = Check(self.cls_name)
        self.learning_rate = check.non_negative("learning_rate", learning_rate)
        self.warmup_steps = check.count("warmup_steps", warmup_steps)

    def construct(self, global_step: Tensor) -> Any:
        return self.learning_rate * _progress(global_step, self.warmup_steps)
