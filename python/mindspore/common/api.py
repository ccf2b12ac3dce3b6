"""Compiling functions and cells."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mindspore.common._compiler import Call, is_observed
from mindspore.parallel import _sharded

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell

__all__ = ["ms_function"]


class _CompiledFunction:
    def __init__(self, function: Callable[..., Any], signature: Any) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._signature = signature if isinstance(signature, tuple | list | None) else (signature,)

    def __get__(self, owner: object, kind: type | None = None) -> Callable[..., Any]:
        if owner is None:
            return self
        return functools.partial(self._call, self._function.__get__(owner, kind))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._function, *args, **kwargs)

    def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if is_observed():
            return function(*args, **kwargs)
        call = Call(function, args, kwargs)
        if self._signature is not None:
            given, expected = (
                [(x.dtype, x.shape) for x in xs] for xs in (call.tensors, self._signature)
            )
            if given != expected:
                name = function.__name__
                raise ValueError(f"{name}: the inputs are {given}; expected {expected}.")
        return call.run(function)


def ms_function(
    fn: Callable[..., Any] | None = None, obj: Any = None, input_signature: Any = None
) -> Callable[..., Any]:
    """Compiles a function or a method into a graph, in either mode.

    It is traced once for each set of tensor types and other argument values. With
    `input_signature`, the tensors must have the dtypes and shapes of those in it.
    """
    if fn is None:
        return functools.partial(_CompiledFunction, signature=input_signature)
    return _CompiledFunction(fn, input_signature)


class _CellGraphExecutor:
    def compile(
        self,
        obj: "Cell",
        *args: Any,
        phase: str = "predict",
        do_convert: bool = True,
        auto_parallel_mode: bool = False,
    ) -> tuple[str, bool]:
        """Compiles a cell without running it. A sharded one is planned, from global inputs."""
        call = Call(obj, args)
        if obj._is_sharded():
            _sharded.plan_for(call).program(_sharded.settings.get("global_rank"))
        elif graph := call.find_graph():
            graph.function.kernels(call.tensors)
        return phase, True


_cell_graph_executor = _executor = _CellGraphExecutor()
