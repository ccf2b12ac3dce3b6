"""Lists with a learning rate for each step.

All but the first follow the cell of the like name in `learning_rate_schedule`, but count in whole
epochs of `step_per_epoch` steps, and are computed in double precision.
"""

import math
from collections.abc import Sequence

from mindspore.nn._hyperparameters import Check

__all__ = [
    "cosine_decay_lr",
    "exponential_decay_lr",
    "inverse_decay_lr",
    "natural_exp_decay_lr",
    "piecewise_constant_lr",
    "polynomial_decay_lr",
    "warmup_lr",
]


def _epochs(check: Check, total_step: int, step_per_epoch: int) -> list[int]:
    """The epoch of each step, from 0."""
    length = check.count("step_per_epoch", step_per_epoch)
    return [step // length for step in range(check.count("total_step", total_step))]


def _periods(
    check: Check, total_step: int, step_per_epoch: int, decay_epoch: int, is_stair: bool
) -> list[float]:
    """How many times `decay_epoch` epochs have passed at each step."""
    check.count("decay_epoch", decay_epoch)
    check.flag("is_stair", is_stair)
    epochs = _epochs(check, total_step, step_per_epoch)
    return [epoch // decay_epoch if is_stair else epoch / decay_epoch for epoch in epochs]


def _decay_check(subject: str, learning_rate: float, decay_rate: float) -> Check:
    check = Check(subject)
    check.positive("learning_rate", learning_rate)
    check.positive("decay_rate", decay_rate)
    return check


def piecewise_constant_lr(milestone: Sequence[int], learning_rates: Sequence[float]) -> list[float]:
    """Each rate holds for the steps before its milestone, from the previous milestone on."""
    check = Check("piecewise_constant_lr")
    for name, given in ("milestone", milestone), ("learning_rates", learning_rates):
        if not isinstance(given, tuple | list):
            raise TypeError(check.message(name, given, "a list or a tuple"))
    if len(milestone) != len(learning_rates):
        expected = f"a rate for each of the {len(milestone)} milestones"
        raise ValueError(check.message("learning_rates", learning_rates, expected))
    rates: list[float] = []
    for i, (end, rate) in enumerate(zip(milestone, learning_rates, strict=True)):
        if check.count(f"milestone[{i}]", end) < len(rates):
            raise ValueError(check.message("milestone", milestone, "steps in rising order"))
        rates += [check.non_negative(f"learning_rates[{i}]", rate)] * (end - len(rates))
    return rates


def exponential_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """`learning_rate * decay_rate ** p`, with `p = epoch / decay_epoch`, floored if `is_stair`."""
    check = _decay_check("exponential_decay_lr", learning_rate, decay_rate)
    periods = _periods(check, total_step, step_per_epoch, decay_epoch, is_stair)
    return [learning_rate * decay_rate**p for p in periods]


def natural_exp_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """`learning_rate * exp(-decay_rate * epoch)`. With `is_stair` it falls every `decay_epoch`."""
    check = _decay_check("natural_exp_decay_lr", learning_rate, decay_rate)
    periods = _periods(check, total_step, step_per_epoch, decay_epoch, is_stair)
    return [learning_rate * math.exp(-decay_rate * p * decay_epoch) for p in periods]


def inverse_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """`learning_rate / (1 + decay_rate * p)`, with `p` as in `exponential_decay_lr`."""
    check = _decay_check("inverse_decay_lr", learning_rate, decay_rate)
    periods = _periods(check, total_step, step_per_epoch, decay_epoch, is_stair)
    return [learning_rate / (1 + decay_rate * p) for p in periods]


def cosine_decay_lr(
    min_lr: float, max_lr: float, total_step: int, step_per_epoch: int, decay_epoch: int
) -> list[float]:
    """Falls from `max_lr` to `min_lr` along half a cosine wave, and stays there."""
    check = Check("cosine_decay_lr")
    check.above("max_lr", max_lr, check.non_negative("min_lr", min_lr))
    periods = _periods(check, total_step, step_per_epoch, decay_epoch, is_stair=False)
    return [min_lr + (max_lr - min_lr) / 2 * (1 + math.cos(math.pi * min(p, 1))) for p in periods]


def polynomial_decay_lr(
    learning_rate: float,
    end_learning_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    power: float,
    update_decay_epoch: bool = False,
) -> list[float]:
    """Falls to `end_learning_rate` as `(1 - epoch / decay_epoch) ** power`, and stays there.

    With `update_decay_epoch`, the end moves on by `decay_epoch` whenever it is passed.
    """
    check = Check("polynomial_decay_lr")
    check.positive("learning_rate", learning_rate)
    fall = learning_rate - check.non_negative("end_learning_rate", end_learning_rate)
    check.positive("power", power)
    periods = _periods(check, total_step, step_per_epoch, decay_epoch, is_stair=False)
    if check.flag("update_decay_epoch", update_decay_epoch):
        periods = [p / max(math.ceil(p), 1) for p in periods]
    return [end_learning_rate + fall * (1 - min(p, 1)) ** power for p in periods]


def warmup_lr(
    learning_rate: float, total_step: int, step_per_epoch: int, warmup_epoch: int
) -> list[float]:
    """Rises in a line from 0 to `learning_rate`, and stays there."""
    check = Check("warmup_lr")
    check.non_negative("learning_rate", learning_rate)
    check.count("warmup_epoch", warmup_epoch)
    epochs = _epochs(check, total_step, step_per_epoch)
    return [learning_rate * min(epoch / warmup_epoch, 1.0) for epoch in epochs]
