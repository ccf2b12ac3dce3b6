"""Checks on the arguments of tensor methods and functions. `subject` names the one called."""

import operator
from collections.abc import Sequence
from typing import Any

from porcini import _core

Axes = int | Sequence[int] | None


def require(subject: str, holds: bool, expected: str, **given: Any) -> None:
    """A ValueError that shows the arguments `given`, and each tensor among them by its shape."""
    if not holds:
        shown = " and ".join(
            f"{name!r} has shape {x.shape}" if isinstance(x, _core.Tensor) else f"{name!r} is {x!r}"
            for name, x in given.items()
        )
        raise ValueError(f"{subject}: {shown}; expected {expected}.")


def require_type(subject: str, kind: Any, expected: str, **given: Any) -> None:
    for name, x in given.items():
        if not isinstance(x, kind):
            raise TypeError(
                f"{subject}: {name!r} is of type {type(x).__name__}; expected {expected}."
            )


def require_tensors(subject: str, **given: Any) -> None:
    require_type(subject, _core.Tensor, "a Tensor", **given)


def require_dtype(subject: str, allowed: Sequence[Any], expected: str, **given: Any) -> None:
    require_tensors(subject, **given)
    for name, x in given.items():
        if x.dtype not in allowed:
            raise TypeError(f"{subject}: {name!r} has dtype {x.dtype}; expected {expected}.")


def integer(subject: str, name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{subject}: {name!r} is {value!r}; expected an int.") from None


def axis_of(subject: str, axis: Any, rank: int, name: str = "axis") -> int:
    """The axis, counted from the front."""
    axis = integer(subject, name, axis)
    if not -rank <= axis < rank:
        raise ValueError(f"{subject}: {name!r} is {axis}; expected one in [{-rank}, {rank}).")
    return int(axis % rank)


def axes_of(subject: str, axis: Any, rank: int, name: str = "axis") -> tuple[int, ...]:
    """Distinct axes, counted from the front. None stands for all of them."""
    if axis is None:
        return tuple(range(rank))
    listed = axis if isinstance(axis, tuple | list | range) else (axis,)
    axes = tuple(axis_of(subject, each, rank, name) for each in listed)
    require(subject, len(set(axes)) == len(axes), "no axis twice", **{name: axis})
    return axes
