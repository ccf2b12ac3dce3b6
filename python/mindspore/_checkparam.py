"""MindSpore's private checks of arguments, which programs import for their own cells."""

import enum
import functools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np


class Rel(enum.Enum):
    """A relation of a value to a bound, or to the two ends of a range, and its wording."""

    EQ = "equal to {}", lambda x, y: x == y
    NE = "other than {}", lambda x, y: x != y
    LT = "below {}", lambda x, y: x < y
    LE = "of {} or less", lambda x, y: x <= y
    GT = "above {}", lambda x, y: x > y
    GE = "of {} or more", lambda x, y: x >= y
    IN = "in {}", lambda x, y: x in y
    NOT_IN = "not in {}", lambda x, y: x not in y
    INC_NEITHER = "in ({}, {})", lambda x, low, high: low < x < high
    INC_LEFT = "in [{}, {})", lambda x, low, high: low <= x < high
    INC_RIGHT = "in ({}, {}]", lambda x, low, high: low < x <= high
    INC_BOTH = "in [{}, {}]", lambda x, low, high: low <= x <= high

    def __init__(self, wording: str, holds: Callable[..., bool]) -> None:
        self.wording, self.holds = wording, holds


def _complaint(subject: str | None, name: str | None, value: Any, expected: str) -> str:
    given = f"{repr(name) if name else 'the argument'} is {value!r}; expected {expected}."
    return f"{subject}: {given}" if subject else given


def _listed(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, Iterable) else (given,)


def _related(value: Any, rel: Rel, bounds: tuple[Any, ...], *names: str | None) -> Any:
    if not rel.holds(value, *bounds):
        name, subject = names
        raise ValueError(_complaint(subject, name, value, f"a value {rel.wording.format(*bounds)}"))
    return value


def _finite(
    kind: type, value: Any, arg_name: str | None = None, prim_name: str | None = None
) -> Any:
    if not math.isfinite(Validator.check_value_type(arg_name, value, kind, prim_name)):
        raise ValueError(_complaint(prim_name, arg_name, value, "a finite number"))
    return value


def _compared(
    kind: type,
    arg_value: Any,
    value: Any,
    rel: Rel,
    arg_name: str | None = None,
    prim_name: str | None = None,
) -> Any:
    _finite(kind, arg_value, arg_name, prim_name)
    return _related(arg_value, rel, (value,), arg_name, prim_name)


def _signed(
    kind: type, rel: Rel, arg_value: Any, arg_name: str | None = None, prim_name: str | None = None
) -> Any:
    return _compared(kind, arg_value, 0, rel, arg_name, prim_name)


def _ranged(
    kind: type,
    arg_value: Any,
    lower_limit: Any,
    upper_limit: Any,
    rel: Rel,
    arg_name: str | None = None,
    prim_name: str | None = None,
) -> Any:
    Validator.check_value_type(arg_name, arg_value, (kind, np.generic, np.ndarray), prim_name)
    return _related(arg_value, rel, (lower_limit, upper_limit), arg_name, prim_name)


def _bound(check: Callable[..., Any], *arguments: Any) -> Any:
    return staticmethod(functools.partial(check, *arguments))


class Validator:
    """Each check returns its value. A wrong type is a TypeError, and a wrong value a ValueError."""

    check_is_int, check_is_float = _bound(_finite, int), _bound(_finite, float)
    check_int, check_float = _bound(_compared, int), _bound(_compared, float)
    check_int_range, check_float_range = _bound(_ranged, int), _bound(_ranged, float)
    check_positive_int = _bound(_signed, int, Rel.GT)
    check_negative_int = _bound(_signed, int, Rel.LT)
    check_non_positive_int = _bound(_signed, int, Rel.LE)
    check_non_negative_int = _bound(_signed, int, Rel.GE)
    check_positive_float = _bound(_signed, float, Rel.GT)
    check_negative_float = _bound(_signed, float, Rel.LT)
    check_non_positive_float = _bound(_signed, float, Rel.LE)
    check_non_negative_float = _bound(_signed, float, Rel.GE)

    @staticmethod
    def check(
        arg_name: str,
        arg_value: Any,
        value_name: str,
        value: Any,
        rel: Rel = Rel.EQ,
        prim_name: str | None = None,
        excp_cls: type[Exception] = ValueError,
    ) -> Any:
        if not rel.holds(arg_value, value):
            expected = f"a value {rel.wording.format(f'{value_name} {value}'.strip())}"
            raise excp_cls(_complaint(prim_name, arg_name, arg_value, expected))
        return arg_value

    @staticmethod
    def check_number(arg_name: str, arg_value: Any, value: Any, rel: Rel, prim_name: str) -> Any:
        return _related(arg_value, rel, (value,), arg_name, prim_name)

    @staticmethod
    def check_equal_int(
        arg_value: Any, value: int, arg_name: str | None = None, prim_name: str | None = None
    ) -> Any:
        return _compared(int, arg_value, value, Rel.EQ, arg_name, prim_name)

    @staticmethod
    def check_string(
        arg_value: Any,
        valid_values: Collection[str],
        arg_name: str | None = None,
        prim_name: str | None = None,
    ) -> Any:
        return _related(arg_value, Rel.IN, (valid_values,), arg_name, prim_name)

    @staticmethod
    def check_value_type(
        arg_name: str | None, arg_value: Any, valid_types: Any, prim_name: str | None = None
    ) -> Any:
        """A bool does not count as an int."""
        kinds = _listed(valid_types)
        if not (bool in kinds if isinstance(arg_value, bool) else isinstance(arg_value, kinds)):
            expected = " or ".join(kind.__name__ for kind in kinds)
            raise TypeError(_complaint(prim_name, arg_name, arg_value, expected))
        return arg_value

    @staticmethod
    def check_bool(
        arg_value: Any, arg_name: str | None = None, prim_name: str | None = None
    ) -> Any:
        return Validator.check_value_type(arg_name, arg_value, bool, prim_name)

    @staticmethod
    def check_isinstance(arg_name: str, arg_value: Any, classes: Any) -> Any:
        """Unlike the other checks of a type, it raises ValueError."""
        if not isinstance(arg_value, classes):
            raise ValueError(_complaint(None, arg_name, arg_value, f"an instance of {classes}"))
        return arg_value

    @staticmethod
    def check_type_name(
        arg_name: str, arg_type: Any, valid_types: Any, prim_name: str | None
    ) -> Any:
        """`arg_type` is a dtype."""
        if arg_type not in (dtypes := _listed(valid_types)):
            raise TypeError(
                _complaint(prim_name, arg_name, arg_type, " or ".join(map(str, dtypes)))
            )
        return arg_type

    check_subclass = check_tensor_dtype_valid = check_type_name

    @staticmethod
    def check_types_same_and_valid(
        args: Mapping[str, Any], valid_values: Any, prim_name: str, allow_mix: bool = False
    ) -> None:
        for name, dtype in args.items():
            Validator.check_type_name(name, dtype, valid_values, prim_name)
            Validator.check_type_name(name, dtype, next(iter(args.values())), prim_name)

    check_tensors_dtypes_same_and_valid = check_types_same_and_valid
    check_scalar_or_tensor_types_same = check_types_same_and_valid

    # Release 1.0's, which take the name first.

    @staticmethod
    def check_integer(
        arg_name: str, arg_value: Any, value: Any, rel: Rel, prim_name: str | None = None
    ) -> Any:
        return _compared(int, arg_value, value, rel, arg_name, prim_name)

    @staticmethod
    def check_float_positive(arg_name: str, arg_value: Any, prim_name: str | None) -> Any:
        return _signed(float, Rel.GT, arg_value, arg_name, prim_name)

    @staticmethod
    def check_float_legal_value(arg_name: str, arg_value: Any, prim_name: str | None) -> Any:
        return _finite(float, arg_value, arg_name, prim_name)


def _repeated(count: int, value: Any) -> tuple[int, ...]:
    """One int stands for `count` equal ones."""
    values = value if isinstance(value, tuple) else (value,) * count
    if len(values) != count or not all(isinstance(each, int) for each in values):
        raise TypeError(_complaint(None, None, value, f"an int or a tuple of {count}"))
    return values


twice = functools.partial(_repeated, 2)
triple = functools.partial(_repeated, 3)
