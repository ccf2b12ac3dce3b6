"""Operators on order, functions and gradients. They compute nothing, so no graph holds them."""

import functools
from collections.abc import Callable
from typing import Any

from mindspore.common import _autodiff, _float_status
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import Primitive

__all__ = ["Depend", "HookBackward", "InsertGradientOf", "Partial", "identity"]


class Depend(Primitive):
    """Returns `value`. Effects always happen in the program's order, so `expr` comes first."""

    def __init__(self) -> None:
        super().__init__("Depend")

    def __call__(self, value: Any, expr: Any) -> Any:
        _float_status.watch(expr, only_for=value)
        return value


class identity(Primitive):  # noqa: N801
    """Returns any value, unchanged."""

    def __init__(self) -> None:
        super().__init__("identity")

    def __call__(self, x: Any) -> Any:
        return x.copy() if isinstance(x, Tensor) else x


class Partial(Primitive):
    """Binds a function's leading arguments."""

    def __init__(self) -> None:
        super().__init__("Partial")

    def __call__(self, func: Callable[..., Any], *args: Any) -> Callable[..., Any]:
        return functools.partial(func, *args)


class InsertGradientOf(Primitive):
    """Returns its input, whose gradient passes through `f`. If that returns None, it is kept."""

    def __init__(self, f: Callable[..., Any]) -> None:
        super().__init__(type(self).__name__)
        if not callable(f):
            raise TypeError(f"{self.name}: got {f!r}; expected a function.")
        self.f = f

    def _changed(self, gradient: Any) -> Any:
        return self.f(gradient)

    def __call__(self, x: Any) -> Any:
        return _autodiff.with_hook(x, self._changed, self.name)


class HookBackward(InsertGradientOf):
    """As `InsertGradientOf`, but `hook_fn` gets the gradient in a tuple."""

    def __init__(self, hook_fn: Callable[..., Any], cell_id: str = "") -> None:
        super().__init__(hook_fn)

    def _changed(self, gradient: Any) -> Any:
        return self.f(gradient if isinstance(gradient, tuple) else (gradient,))
