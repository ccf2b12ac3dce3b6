"""Higher derivatives along a curve."""

import functools
import math
from collections.abc import Callable
from typing import Any

from mindspore.common import _checks, _tree
from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops.composite._gradients import _as_tuple, _call, _jvp

_Function = Callable[..., Any]


def _as_floats(subject: str, name: str, values: Any) -> tuple[Tensor, ...]:
    for x in _as_tuple(values):
        _checks.require_tensors(subject, **{name: x})
    return tuple(
        x if x.dtype in mstype.float_type else x.astype(mstype.float64) for x in _as_tuple(values)
    )


def _jet(function: _Function, primals: tuple[Tensor, ...], series: tuple[Tensor, ...]) -> Any:
    one = Tensor(1, primals[0].dtype)

    def along_curve(t: Tensor) -> Any:
        def point(x: Tensor, derivatives: Tensor) -> Any:
            offset: Any = 0
            for order in range(len(derivatives), 0, -1):
                offset = (offset + derivatives[order - 1] / math.factorial(order)) * t
            return x + offset

        return [function(*map(point, primals, series))]

    def with_next(lower: _Function, t: Tensor) -> Any:
        values, rates = _jvp(lower, (t,), one)
        return [*values, rates[-1]]

    derivatives: _Function = along_curve
    for _ in range(len(series[0])):
        derivatives = functools.partial(with_next, derivatives)
    value, *higher = derivatives(one.fill(0))
    by_output = zip(*(_tree.tensors_in(each)[0] for each in higher), strict=True)
    stacked = (apply("Stack", each) for each in by_output)
    return value, _tree.put_together(_tree.tensors_in(value)[1], stacked)


def jet(fn: _Function, primals: Any, series: Any) -> tuple[Any, Any]:
    """The outputs and their first n derivatives, if the inputs' are the n rows of `series`.

    The work grows severalfold with each order.
    """
    primals, series = _as_floats("jet", "primals", primals), _as_floats("jet", "series", series)
    orders = series[0].shape[:1] if series else ()
    if orders in ((), (0,)) or [x.shape for x in series] != [orders + x.shape for x in primals]:
        raise ValueError(
            f"jet: 'series' has shapes {[x.shape for x in series]}; expected one more axis, first, "
            f"than the {[x.shape for x in primals]} of 'primals'."
        )
    return _call(_jet, fn, primals, series)  # type: ignore[no-any-return]


def derivative(fn: _Function, primals: Any, order: int) -> tuple[Any, Any]:
    """The outputs and their derivative of that order, as all the inputs rise at a rate of 1."""
    order = _checks.integer("derivative", "order", order)
    _checks.require("derivative", order >= 1, "1 or more", order=order)
    primals = _as_floats("derivative", "primals", primals)
    series = [apply("Stack", [x.fill(int(i == 0)) for i in range(order)]) for x in primals]
    value, derivatives = jet(fn, primals, series)
    return value, _tree.map_tensors(lambda x: x[-1], derivatives)
