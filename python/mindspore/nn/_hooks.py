"""Functions that run around a cell's `construct`, and on its gradients."""

from collections.abc import Callable
from typing import Any

from mindspore import context
from mindspore.common import _autodiff
from mindspore.common.api import _CompiledFunction
from mindspore.common.hook_handle import HookHandle
from porcini import _caller

_Function = Callable[..., Any]


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


class Hooks:
    def __init__(self) -> None:
        self._by_kind: dict[str, dict[HookHandle, _Function]] = {
            kind: {} for kind in ("forward_pre", "forward", "backward")
        }

    def add(self, kind: str, hook: _Function) -> HookHandle:
        subject = f"register_{kind}_hook"
        if not callable(hook) or isinstance(hook, _CompiledFunction):
            raise TypeError(f"{subject}: 'hook_fn' is {hook!r}; expected a plain function.")
        if context._in_graph_mode():
            _caller.warn(f"{subject}: a graph runs no hooks; expected PYNATIVE_MODE.")
        handle = HookHandle(self._by_kind[kind])
        self._by_kind[kind][handle] = hook
        return handle

    def _through(self, kind: str, value: Any, run: Callable[[_Function, Any], Any]) -> Any:
        """Passes `value` from hook to hook. One that returns None leaves it as it is."""
        for hook in list(self._by_kind[kind].values()):
            changed = run(hook, value)
            if changed is not None:
                value = changed if kind == "forward" else _as_tuple(changed)
        return value

    def call(self, cell_id: str, forward: _Function, /, *args: Any, **kwargs: Any) -> Any:
        args = self._through("forward_pre", args, lambda hook, inputs: hook(cell_id, inputs))
        if self._by_kind["backward"]:
            output = self._with_backward_hooks(cell_id, forward, args, kwargs)
        else:
            output = forward(*args, **kwargs)
        return self._through("forward", output, lambda hook, last: hook(cell_id, args, last))

    def _with_backward_hooks(
        self, cell_id: str, forward: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        of_outputs: tuple[Any, ...] = ()

        def on_outputs(gradients: Any) -> None:
            nonlocal of_outputs
            of_outputs = _as_tuple(gradients)

        def on_inputs(gradients: Any) -> Any:
            return self._through(
                "backward", gradients, lambda hook, last: hook(cell_id, of_outputs, last)
            )

        subject = f"a backward hook of {cell_id}"
        output = forward(*_autodiff.with_hook(args, on_inputs, subject), **kwargs)
        return _autodiff.with_hook(output, on_outputs, subject)
