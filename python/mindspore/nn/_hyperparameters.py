"""Checks of the settings that optimizers, schedules, losses and training cells take."""

import dataclasses
import math
import numbers
import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

from mindspore.nn.cell import Cell

_T = TypeVar("_T")


@dataclasses.dataclass(frozen=True)
class Check:
    """Each method returns the value if it is good. Errors begin with `subject`."""

    subject: str

    def message(self, name: str, value: Any, expected: str) -> str:
        shown = f"a {value.cls_name}" if isinstance(value, Cell) else reprlib.repr(value)
        return f"{self.subject}: {name!r} is {shown}; expected {expected}."

    def instance(self, name: str, value: Any, kind: type[_T]) -> _T:
        if not isinstance(value, kind):
            raise TypeError(self.message(name, value, f"a {kind.__name__}"))
        return value

    def flag(self, name: str, value: Any) -> bool:
        return self.instance(name, value, bool)

    def count(self, name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise TypeError(self.message(name, value, "an int"))
        return int(self.positive(name, value))

    def positive(self, name: str, value: Any) -> float:
        return self.above(name, value, 0)

    def above(self, name: str, value: Any, bound: float) -> float:
        return self._number(name, value, lambda x: x > bound, f"above {bound}")

    def non_negative(self, name: str, value: Any) -> float:
        return self._number(name, value, lambda x: x >= 0, "of 0 or more")

    def fraction(self, name: str, value: Any) -> float:
        return self._number(name, value, lambda x: 0 < x < 1, "above 0 and below 1")

    def _number(self, name: str, value: Any, holds: Callable[[float], bool], bound: str) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(self.message(name, value, "a number"))
        if not (math.isfinite(value) and holds(float(value))):
            raise ValueError(self.message(name, value, f"a finite number {bound}"))
        return float(value)
