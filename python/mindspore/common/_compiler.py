"""Graph mode: a Python function is traced once for each kind of call, and then replayed."""

import functools
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from mindspore.common import _tree
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from porcini import _caller, _core

_T = TypeVar("_T")

_GRAPHS_PER_OWNER = 256


class Recent(Generic[_T]):
    """A cache that forgets the least recently used. Threads may share it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, _T] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        try:
            self._entries.move_to_end(key)
            return self._entries[key]
        except KeyError:
            pass
        value = self._entries[key] = make()
        if len(self._entries) > self._capacity:
            self._entries.popitem(last=False)
        return value

    def forget(self, key: Hashable) -> None:
        self._entries.pop(key, None)


class _Tracing(threading.local):
    token: object | None = None


_tracing = _Tracing()


def current_trace() -> object | None:
    """An object that stands for this thread's running trace, if there is one."""
    return _tracing.token


def is_observed() -> bool:
    """Whether a trace or a tape must see each operator call, so that no graph may be replayed."""
    return _tracing.token is not None or _core.is_recording()


def _is_argument(item: Any) -> bool:
    if isinstance(item, np.ndarray):
        raise TypeError("A graph's argument is a NumPy array; expected a Tensor.")
    # A parameter is the graph's state, not its argument: it counts by identity.
    return isinstance(item, Tensor) and not isinstance(item, Parameter)


class Graph:
    """One trace of a function."""

    def __init__(self, call: "Call") -> None:
        def body(stand_ins: Sequence[Tensor]) -> list[Tensor]:
            args, kwargs = _tree.put_together(call.outline, iter(stand_ins))
            tensors: list[Tensor] = []
            result = call.body(*args, **dict(kwargs))
            self._outline = _tree.take_apart(result, tensors, lambda x: isinstance(x, Tensor))
            return tensors

        outer, _tracing.token = _tracing.token, object()
        try:
            self.function = _core.trace(body, call.tensors, _caller.calling_line)
        finally:
            _tracing.token = outer
        # Functions with the same inputs and outputs that others made of this one.
        self.derived: Recent[_core.Function] = Recent(16)

    def run(self, tensors: Sequence[Tensor], function: _core.Function | None = None) -> Any:
        return _tree.put_together(self._outline, iter((function or self.function)(tensors)))


# By the `id` of a function's owner, which need not be hashable. A str says why there is no graph.
_graphs: dict[int, Recent[Graph | str]] = {}


def _graphs_of(owner: object) -> Recent[Graph | str]:
    if id(owner) not in _graphs:
        weakref.finalize(owner, _graphs.pop, id(owner), None)
        _graphs.setdefault(id(owner), Recent(_GRAPHS_PER_OWNER))
    return _graphs[id(owner)]


class Call:
    """A call of a cell or a function, with the graph that serves it.

    Graphs live as long as the cell, the function, or the object whose method it is. A cell has
    separate graphs for each `phase`. With `through`, which must be hashable, what is called and
    traced is `through(function, *args, **kwargs)`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any] | None = None,
        through: Callable[..., Any] | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"The network is {function!r}; expected a Cell or a function.")
        self._function = function
        self._through = through
        self.body = functools.partial(through, function) if through else function
        self.tensors: list[Tensor] = []
        arguments = (tuple(args), tuple(kwargs.items()) if kwargs else ())
        self.outline = _tree.take_apart(arguments, self.tensors, _is_argument)

    def with_tensors(self, tensors: Sequence[Tensor]) -> "Call":
        args, kwargs = _tree.put_together(self.outline, iter(tensors))
        return Call(self._function, args, dict(kwargs), self._through)

    def _trace(self) -> Graph | str:
        try:
            return Graph(self)
        except _core.TracedValueError as error:
            return f"{_caller.raising_line(error)}: {error}"

    def _find(self, trace: Callable[[], Graph | str]) -> Graph | str:
        function = self._function
        owner = getattr(function, "__self__", function)
        method, phase = getattr(function, "__func__", None), getattr(function, "phase", None)
        key = method, phase, self._through, self.outline
        graphs = _graphs_of(owner)
        found = graphs.get(key, trace)
        if isinstance(found, Graph) and not found.function.is_current():
            graphs.forget(key)
            return graphs.get(key, trace)
        return found

    def require_graph(self) -> Graph:
        found = self._find(self._trace)
        if isinstance(found, str):
            raise NotImplementedError(f"{found} A graph that depends on them is not implemented.")
        return found

    def _trace_or_warn(self) -> Graph | str:
        found = self._trace()
        if isinstance(found, str):
            _caller.warn(f"{found} The function runs eagerly instead.")
        return found

    def find_graph(self) -> Graph | None:
        """None, with one warning, if the function must run eagerly."""
        found = self._find(self._trace_or_warn)
        return None if isinstance(found, str) else found

    def run(self, eager: Callable[..., Any]) -> Any:
        """Replays the graph, or calls `eager` if there is none."""
        graph = self.find_graph()
        if graph is not None:
            return graph.run(self.tensors)
        # The copies keep item assignments from the caller's tensors, as a graph would.
        args, kwargs = _tree.put_together(self.outline, map(Tensor.copy, self.tensors))
        return eager(*args, **dict(kwargs))
