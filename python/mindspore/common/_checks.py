"""Checks on arguments. `subject` names the one called."""

import operator
import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

from porcini import _core

Axes = int | Sequence[int] | None
_T = TypeVar("_T")


class Checker:
    """The base of each package's own checks. `subject` is a name, or an object of a named class."""

    def __init__(self, subject: object) -> None:
        self.subject = subject if isinstance(subject, str) else type(subject).__name__

    def shown(self, value: Any) -> str:
        return repr(value) if isinstance(value, str) else reprlib.repr(value)

    def message(self, name: str, value: Any, expected: str) -> str:
        return f"{self.subject}: {name!r} is {self.shown(value)}; expected {expected}."

    def fail(
        self, name: str, value: Any, expected: str, kind: type[Exception] = ValueError
    ) -> NoReturn:
        raise kind(self.message(name, value, expected))

    def instance(self, name: str, value: Any, kind: type[_T]) -> _T:
        if not isinstance(value, kind):
            self.fail(name, value, f"a {kind.__name__}", TypeError)
        return value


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
