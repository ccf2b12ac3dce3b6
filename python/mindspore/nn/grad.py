"""Products with a network's Jacobian, as cells."""

from collections.abc import Callable
from typing import Any

from mindspore.nn.cell import Cell
from mindspore.ops.composite import jvp, vjp


class _Product(Cell):
    def __init__(self, fn: Callable[..., Any]) -> None:
        super().__init__(auto_prefix=False)
        self.fn = fn


class Jvp(_Product):
    """`ops.jvp`. It is called with the inputs and then `v`."""

    def construct(self, *args: Any) -> tuple[Any, Any]:
        return jvp(self.fn, args[:-1], args[-1])


class Vjp(_Product):
    """`ops.vjp`. It is called with the inputs and then `v`."""

    def construct(self, *args: Any) -> tuple[Any, Any]:
        return vjp(self.fn, args[:-1], args[-1])
