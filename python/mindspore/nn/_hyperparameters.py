"""Checks of the settings that cells take."""

import math
import numbers
from collections.abc import Callable
from typing import Any, TypeVar

from mindspore.common._checks import Checker
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell

_T = TypeVar("_T")


class Check(Checker):
    """Each method returns the value if it is good."""

    def shown(self, value: Any) -> str:
        return f"a {value.cls_name}" if isinstance(value, Cell) else super().shown(value)

    def flag(self, name: str, value: Any) -> bool:
        return self.instance(name, value, bool)

    def that(self, name: str, value: _T, holds: bool, expected: str) -> _T:
        if not holds:
            raise ValueError(self.message(name, value, expected))
        return value

    def choice(self, name: str, value: _T, *choices: _T) -> _T:
        return self.that(name, value, value in choices, " or ".join(map(repr, choices)))

    def integer(self, name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise TypeError(self.message(name, value, "an int"))
        return int(value)

    def count(self, name: str, value: Any) -> int:
        return int(self.positive(name, self.integer(name, value)))

    def counts(self, name: str, value: Any, length: int) -> tuple[int, ...]:
        """One count stands for `length` equal ones."""
        values = tuple(value) if isinstance(value, tuple | list) else (value,) * length
        if len(values) != length:
            raise TypeError(self.message(name, value, f"an int or {length} ints"))
        return tuple(self.count(name, each) for each in values)

    def rank(self, name: str, tensor: Tensor, *ranks: int) -> None:
        if tensor.ndim not in ranks:
            expected = " or ".join(map(str, ranks))
            raise ValueError(
                f"{self.subject}: {name!r} has shape {tensor.shape}; expected rank {expected}."
            )

    def number(self, name: str, value: Any) -> float:
        return self._number(name, value, lambda _: True, "of any sign")

    def positive(self, name: str, value: Any) -> float:
        return self.above(name, value, 0)

    def above(self, name: str, value: Any, bound: float) -> float:
        return self._number(name, value, lambda x: x > bound, f"above {bound}")

    def non_negative(self, name: str, value: Any) -> float:
        return self._number(name, value, lambda x: x >= 0, "of 0 or more")

    def fraction(self, name: str, value: Any) -> float:
        return self._number(name, value, lambda x: 0 < x < 1, "above 0 and below 1")

    def proportion(self, name: str, value: Any) -> float:
        return self._number(name, value, lambda x: 0 <= x <= 1, "from 0 to 1")

    def _number(self, name: str, value: Any, holds: Callable[[float], bool], bound: str) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(self.message(name, value, "a number"))
        if not (math.isfinite(value) and holds(float(value))):
            raise ValueError(self.message(name, value, f"a finite number {bound}"))
        return float(value)
