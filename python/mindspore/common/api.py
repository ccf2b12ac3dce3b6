"""Compiling functions and cells."""

import functools
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from mindspore.common._compiler import Call
from mindspore.common._tracing import current_trace, is_observed
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.parallel import _sharded

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell

__all__ = ["ms_class", "ms_function"]

_Class = TypeVar("_Class", bound=type)


class _CompiledFunction:
    def __init__(self, function: Callable[..., Any], signature: Any) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._signature = signature if isinstance(signature, tuple | list | None) else (signature,)

    def __get__(self, owner: object, kind: type | None = None) -> Callable[..., Any]:
        return self if owner is None else types.MethodType(self._call_method, owner)

    def _call_method(self, owner: object, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(types.MethodType(self._function, owner), *args, **kwargs)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._function, *args, **kwargs)

    def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if current_trace() is not None:
            return function(*args, **kwargs)
        call = Call(function, args, kwargs)
        if self._signature is not None:
            given, expected = (
                [(x.dtype, x.shape) for x in xs] for xs in (call.tensors, self._signature)
            )
            if given != expected:
                name = getattr(function, "__name__", "ms_function")
                raise ValueError(f"{name}: the inputs are {given}; expected {expected}.")
        return call.run_eagerly() if is_observed() else call.run()


def ms_function(
    fn: Callable[..., Any] | None = None,
    obj: Any = None,
    input_signature: Any = None,
    hash_args: Any = None,
    jit_config: Any = None,
) -> Callable[..., Any]:
    """Compiles a function or a method into a graph, in either mode.

    It is traced once for each set of tensor types and other argument values. With
    `input_signature`, the tensors must have the dtypes and shapes of those in it.
    The last two arguments tune MindSpore's compiler, and have no effect.
    """
    if fn is None:
        return functools.partial(_CompiledFunction, signature=input_signature)
    return _CompiledFunction(fn, input_signature)


def ms_class(cls: _Class) -> _Class:
    """Marks a class whose objects graphs use, as they may any object.

    As in a cell, assigning a tensor or a number to a `Parameter` attribute then writes it.
    """
    if not isinstance(cls, type):
        raise TypeError(f"ms_class: got {cls!r}; expected a class.")
    set_plain: Any = cls.__setattr__

    def set_attribute(self: object, name: str, value: Any) -> None:
        held = getattr(self, name, None)
        is_data = isinstance(value, Tensor | int | float) and not isinstance(value, Parameter)
        if isinstance(held, Parameter) and is_data:
            held.set_data(value)
        else:
            set_plain(self, name, value)

    cls.__setattr__ = set_attribute  # type: ignore[assignment, method-assign]
    return cls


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
            _sharded.compile_all(call, obj.training)
        elif function := call.graph().function:
            function.kernels(call.tensors)
        return phase, True

    def _get_shard_strategy(self, obj: "Cell") -> dict[str, list[list[int]]]:
        """Of each operator whose strategy was given or chosen, in the cell's last plan."""
        return obj._plan.strategies

    def _get_num_parallel_ops(self, obj: "Cell") -> int:
        return len(obj._plan.strategies)


_cell_graph_executor = _executor = _CellGraphExecutor()
