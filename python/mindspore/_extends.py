"""A decorator that programs borrow from MindSpore's own layers."""

from collections.abc import Callable
from typing import Any


def cell_attr_register(fn: Callable[..., Any] | None = None, attrs: Any = None) -> Any:
    """Leaves `__init__` as it is. MindSpore notes the arguments, to reuse the cell's graph."""
    return cell_attr_register if fn is None else fn
