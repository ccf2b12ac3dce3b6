"""What Python must know while the body of a graph runs: which cells it calls, and its effects."""

import builtins
import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from mindspore.common import _tree
from mindspore.common.tensor import Tensor
from porcini import _core

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell

Effect = tuple[Callable[..., Any], tuple[Any, ...]]


class Body:
    """One run of a function's Python in graph mode: a trace, or an eager run in its place."""

    def __init__(self, is_traced: bool) -> None:
        self.is_traced = is_traced
        # By their `id`, the cells that it has called, and the last call of each.
        self.cells: dict[int, Cell] = {}
        self.last_calls: dict[int, Any] = {}
        # The Python functions in the graph. The engine, which the garbage collector cannot see
        # into, holds them weakly.
        self.callbacks: list[Callable[..., Any]] = []
        # What the graph is to call after each of its runs, and with what.
        self.effects: list[Effect] = []


class _Running(threading.local):
    body: Body | None = None


_running = _Running()


def current_trace() -> Body | None:
    return _running.body


def is_tracing() -> bool:
    return _running.body is not None and _running.body.is_traced


def is_observed() -> bool:
    """Whether a trace or a tape must see each operator call, so that no graph may be replayed."""
    return _running.body is not None or _core.is_recording()


@contextlib.contextmanager
def running(body: Body | None) -> Iterator[None]:
    outer, _running.body = _running.body, body
    try:
        with _print_in_traces if is_tracing() else contextlib.nullcontext():
            yield
    finally:
        _running.body = outer
        if body is not None:
            body.last_calls.clear()


def on_each_call(function: Callable[..., Any], *args: Any) -> None:
    """Calls `function` now; or in a trace, after each run, with what the tensors hold here."""
    if _running.body is None or not _running.body.is_traced:
        function(*args)
    else:
        _running.body.effects.append((function, _tree.map_tensors(Tensor.copy, args)))


class _PrintInTraces:
    """While any thread traces, `print` is a stand-in that has traces print on each call.

    Only the function itself gets the tensors whole; `sys.stdout` would get their text.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._traces = 0
        self._original = builtins.print

    def __enter__(self) -> None:
        with self._lock:
            self._traces += 1
            if self._traces == 1:
                self._original = builtins.print
                builtins.print = functools.partial(_print, builtins.print)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._traces -= 1
            if self._traces == 0:
                builtins.print = self._original


def _print(original: Callable[..., None], /, *values: Any, **options: Any) -> None:
    # A debugger names its file, and must be heard at once.
    if not is_tracing() or options.get("file") is not None:
        original(*values, **options)
    else:
        shown = (x if _tree.tensors_in(x)[0] else str(x) for x in values)
        on_each_call(functools.partial(original, **options), *shown)


_print_in_traces = _PrintInTraces()
