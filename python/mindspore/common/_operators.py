"""Calls to the engine's operators by name, for the layers below `mindspore.ops`."""

import functools
from typing import TYPE_CHECKING, Any

from porcini import _core

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor


@functools.lru_cache(maxsize=1024, typed=True)
def _operator(name: str, **attributes: Any) -> Any:
    return _core.Operator(name, kwargs=attributes)


def apply(name: str, *inputs: Any, **attributes: Any) -> "Tensor":
    """The one result of the operator `name`. The attributes must be hashable."""
    return _operator(name, **attributes)(*inputs)  # type: ignore[no-any-return]
