"""Python's operators as functions, for numbers, tensors and sequences alike."""

import functools
import operator
from typing import Any

from mindspore._unimplemented import also_as_submodules
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops.composite._maps import hyper_map

add, sub, mul, div = operator.add, operator.sub, operator.mul, operator.truediv
floordiv, mod, pow_ = operator.floordiv, operator.mod, operator.pow
negative, uadd = operator.neg, operator.pos
equal, not_equal, getitem = operator.eq, operator.ne, operator.getitem
less, less_equal, greater, greater_equal = operator.lt, operator.le, operator.gt, operator.ge

also_as_submodules(
    __name__,
    """add_impl sub_impl mul_impl div_impl floordiv_impl mod_impl pow_impl negative_impl uadd_impl
    equal_impl not_equal_impl less_impl less_equal_impl greater_impl greater_equal_impl in_impl
    not_in_impl logic_not_impl logical_and_impl logical_or_impl getitem_impl setitem_impl
    ones_like_impl zeros_like_impl""",
)

hyper_add = functools.partial(hyper_map, add)


def _filled(value: int, x: Any) -> Any:
    if isinstance(x, Tensor):
        return x.fill(value)
    return type(x)(value) if isinstance(x, int | float) else x


def zeros_like(x: Any) -> Any:
    """Zero in place of each number and tensor, through nested sequences."""
    return hyper_map(functools.partial(_filled, 0), x)


def ones_like(x: Any) -> Any:
    """One in place of each number and tensor, through nested sequences."""
    return hyper_map(functools.partial(_filled, 1), x)


def logical_not(x: Any) -> Any:
    return apply("LogicalNot", x.astype(bool)) if isinstance(x, Tensor) else not x


def logical_and(x: Any, y: Any) -> Any:
    return apply("LogicalAnd", x, y) if isinstance(x, Tensor) else bool(x and y)


def logical_or(x: Any, y: Any) -> Any:
    return apply("LogicalOr", x, y) if isinstance(x, Tensor) else bool(x or y)


def in_(x: Any, y: Any) -> bool:
    return x in y


def not_in_(x: Any, y: Any) -> bool:
    return x not in y


def setitem(data: Any, index: Any, value: Any) -> Any:
    """A copy of a tensor, a list, a tuple or a dict, with `[index]` replaced."""
    changed = list(data) if isinstance(data, tuple) else data.copy()
    changed[index] = value
    return tuple(changed) if isinstance(data, tuple) else changed
