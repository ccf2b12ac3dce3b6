"""Functions of Python's own values. MindSpore's compiler needs them; a trace just runs them."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from mindspore.common import _tracing
from mindspore.common.dtype import get_py_obj_dtype, issubclass_
from mindspore.common.tensor import Tensor
from mindspore.ops.composite import multitype_ops as _generic

scalar_add = string_concat = operator.add
scalar_sub, scalar_mul, scalar_div = operator.sub, operator.mul, operator.truediv
scalar_floordiv, scalar_mod, scalar_pow = operator.floordiv, operator.mod, operator.pow
scalar_uadd, scalar_usub, scalar_log = operator.pos, operator.neg, math.log
scalar_lt, scalar_le, scalar_gt, scalar_ge = operator.lt, operator.le, operator.gt, operator.ge
scalar_eq = bool_eq = string_eq = tuple_equal = list_equal = operator.eq
scalar_ne, is_, is_not = operator.ne, operator.is_, operator.is_not
bool_not, bool_and, bool_or = operator.not_, operator.and_, operator.or_

tuple_len = list_len = len
tuple_getitem = list_getitem = dict_getitem = operator.getitem
tuple_setitem = list_setitem = dict_setitem = _generic.setitem
in_dict, not_in_dict = _generic.in_, _generic.not_in_
make_slice = slice
shape_mul = math.prod
typeof = get_py_obj_dtype


def make_range(*bounds: int) -> tuple[int, ...]:
    return tuple(range(*bounds))


def make_tuple(*items: Any) -> tuple[Any, ...]:
    return items


def make_list(*items: Any) -> list[Any]:
    return list(items)


def make_dict(keys: Sequence[Any], values: Sequence[Any]) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def tuple_reversed(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return items[::-1]


def tuple_div(shape: Sequence[int], divisors: Sequence[int]) -> tuple[int, ...]:
    return tuple(extent // divisor for extent, divisor in zip(shape, divisors, strict=True))


def reduced_shape(shape: Sequence[int], axis: int | Sequence[int]) -> tuple[int, ...]:
    """The shape after a reduction with `keep_dims`."""
    axes = {each % len(shape) for each in ([axis] if isinstance(axis, int) else axis)}
    return tuple(1 if i in axes or not axes else extent for i, extent in enumerate(shape))


def array_to_scalar(x: Tensor) -> Any:
    return x._number("a scalar")


def switch(condition: Any, if_true: Any, if_false: Any) -> Any:
    return if_true if condition else if_false


def switch_layer(index: Any, layers: Sequence[Any]) -> Any:
    return layers[index]


def hastype(x: Any, type_: Any) -> bool:
    """Whether the value's type is `type_`, or one of its kind."""
    return issubclass_(typeof(x), type_)


isinstance_ = hastype


def isconstant(x: Any) -> bool:
    """Whether a graph that is being traced would know the value before it runs."""
    if isinstance(x, tuple | list):
        return all(map(isconstant, x))
    return not (isinstance(x, Tensor) and _tracing.current_trace())
