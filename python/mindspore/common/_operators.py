"""Calls to the engine's operators by name, for the layers below `mindspore.ops`."""

import functools
from typing import TYPE_CHECKING, Any

from mindspore.common import _numpy
from porcini import _core

if TYPE_CHECKING:
    from mindspore.common.dtype import Type
    from mindspore.common.tensor import Tensor


@functools.lru_cache(maxsize=1024, typed=True)
def _operator(name: str, **attributes: Any) -> Any:
    return _core.Operator(name, kwargs=attributes)


def apply(name: str, *inputs: Any, **attributes: Any) -> "Tensor":
    """The one result of the operator `name`. The attributes must be hashable."""
    return _operator(name, **attributes)(*inputs)  # type: ignore[no-any-return]


def as_tensor(data: Any, dtype: "Type | None" = None) -> "Tensor":
    """A tensor as it is, and anything else as `Tensor(data)` would have it; then cast."""
    x = data if isinstance(data, _core.Tensor) else apply("Identity", _numpy.copied(data, dtype))
    return x if dtype in (None, x.dtype) else apply("Cast", x, dtype)  # type: ignore[return-value]


def apply_all(name: str, *inputs: Any, **attributes: Any) -> tuple["Tensor", ...]:
    """The same for an operator with several results."""
    return _operator(name, **attributes)(*inputs)  # type: ignore[no-any-return]
