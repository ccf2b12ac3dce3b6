"""Graph mode: a Python function is traced once for each kind of call, and then replayed."""

import contextlib
import copy
import functools
import itertools
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from mindspore.common import _tracing, _tree
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from porcini import _caller, _core, _faults

_T = TypeVar("_T")

_GRAPHS_PER_OWNER = 256
_MOST_COURSES = 32
_PLAIN = (bool, int, float, str)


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


def _is_argument(item: Any) -> bool:
    if isinstance(item, np.ndarray):
        raise TypeError("A graph's argument is a NumPy array; expected a Tensor.")
    # A parameter is the graph's state, not its argument: it counts by identity.
    return isinstance(item, Tensor) and not isinstance(item, Parameter)


class _Settings:
    """The numbers, flags and strings among the attributes of some cells, as they are now."""

    def __init__(self, roots: Iterable[Any]) -> None:
        seen: set[Any] = set()
        self._by_cell = [
            (weakref.ref(cell), [each for each in vars(cell).items() if type(each[1]) in _PLAIN])
            for root in roots
            if hasattr(root, "cells_and_names")
            for _, cell in root.cells_and_names(seen)
        ]

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        changed = [
            (attributes, name, then, attributes[name])
            for reference, settings in self._by_cell
            for attributes in [getattr(reference(), "__dict__", {})]
            for name, then in settings
            if attributes.get(name, then) is not then
        ]
        for attributes, name, then, _ in changed:
            attributes[name] = then
        try:
            yield
        finally:
            for attributes, name, _, now in changed:
                attributes[name] = now


class Graph:
    """All that is known of one kind of call.

    That is one function, if the trace read no value. If it did, there are branches, and each new
    outcome is traced when it first comes. With an `obstacle`, the Python runs eagerly instead.
    """

    def __init__(self, call: "Call") -> None:
        self.function: _core.Function | None = None
        self.obstacle = ""
        # What others made of it, for the same inputs and outputs.
        self.derived: Recent[Any] = Recent(16)
        self._branches = _core.Branches()
        self._endings: dict[int, _tree.Outline] = {}
        self._ending_numbers = itertools.count()
        self._has_warned = False

        first = _tracing.Body(is_traced=True)
        walk = _core.Walk(self._branches, call.tensors)
        self._trace(call, walk, first)
        if self.function is None:
            self._settings = _Settings([call.owner, *first.cells.values()])
            call.walk = walk

    def _trace(self, call: "Call", walk: _core.Walk, body: _tracing.Body) -> None:
        def run_python(stand_ins: Sequence[Tensor]) -> tuple[list[Tensor], int]:
            tensors, outline = _tree.tensors_in((call.run_python(stand_ins), body.effects))
            number = next(self._ending_numbers)
            self._endings[number] = outline
            return tensors, number

        try:
            with _tracing.running(body):
                self.function = _core.trace(run_python, walk, _caller.calling_line)
        except _core.TracedValueError as error:
            self.obstacle = f"{_caller.raising_line(error) or self._branches.location}: {error}"
        except Exception:
            # What it printed on the way helps to find the fault.
            _take_effect(_tree.map_tensors(lambda x: f"<{x.dtype}{list(x.shape)}>", body.effects))
            raise

    def is_current(self) -> bool:
        return (self.function or self._branches).is_current()

    def require_function(self) -> _core.Function:
        if self.function is None:
            reason = self.obstacle or f"{self._branches.location}: Python reads a traced value."
            raise NotImplementedError(f"{reason} One graph for such a function is not implemented.")
        return self.function

    def returned(self, tensors: Iterable[Any]) -> Any:
        """What the Python of the one function returns for these results. Nothing takes effect."""
        return _tree.put_together(self._endings[0][1][0], iter(tensors))

    def outcome(self, tensors: Sequence[Tensor], ending: int = 0) -> Any:
        """What the Python returned at that ending, from the results of a run."""
        result, effects = self._endings[ending][1]
        remaining = iter(tensors)
        returned = _tree.put_together(result, remaining)
        _take_effect(_tree.put_together(effects, remaining))
        return returned

    def run(self, call: "Call") -> Any:
        if self.function is not None:
            return self.outcome(self.function(call.tensors))
        walk, call.walk = call.walk, None
        if walk is None and not self.obstacle:
            walk = _core.Walk(self._branches, call.tensors)
            if not walk.replay():
                self._trace_branch(call, walk)
        if walk is not None and not self.obstacle:
            ending, tensors = walk.finish()
            return self.outcome(tensors, ending)

        if not self._has_warned:
            self._has_warned = True
            _caller.warn(f"{self.obstacle} The function runs eagerly instead.")
        with self._settings.restored():
            return call.run_eagerly()

    def _trace_branch(self, call: "Call", walk: _core.Walk) -> None:
        if len(self._endings) >= _MOST_COURSES:
            self.obstacle = (
                f"{self._branches.location}: from here on, the calls have taken more than "
                f"{_MOST_COURSES} different courses."
            )
        else:
            with self._settings.restored():
                self._trace(call, walk, _tracing.Body(is_traced=True))


def _take_effect(effects: Iterable[_tracing.Effect]) -> None:
    for function, args in effects:
        function(*args)


# By the `id` of a function's owner, which need not be hashable.
_graphs: dict[int, Recent[Graph]] = {}


def _graphs_of(owner: object) -> Recent[Graph]:
    if id(owner) not in _graphs:
        weakref.finalize(owner, _graphs.pop, id(owner), None)
        _graphs.setdefault(id(owner), Recent(_GRAPHS_PER_OWNER))
    return _graphs[id(owner)]


def run_body(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A cell's `__call__`, which a subclass may extend, has run already."""
    return getattr(function, "_interpret", function)(*args, **kwargs)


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
        self.owner = getattr(function, "__self__", function)
        # How far the first trace has carried this call, if that met guards.
        self.walk: _core.Walk | None = None
        self._steps_before = _faults.steps.count
        self.tensors: list[Tensor] = []
        arguments = (tuple(args), tuple(kwargs.items()) if kwargs else ())
        self.outline = _tree.take_apart(arguments, self.tensors, _is_argument)

    def with_tensors(self, tensors: Sequence[Tensor]) -> "Call":
        args, kwargs = _tree.put_together(self.outline, iter(tensors))
        return Call(self._function, args, dict(kwargs), self._through)

    def through(self, through: Callable[..., Any]) -> "Call":
        twin = copy.copy(self)
        twin._through = through
        return twin

    def run_python(self, tensors: Iterable[Tensor]) -> Any:
        args, kwargs = _tree.put_together(self.outline, iter(tensors))
        return (self._through or run_body)(self._function, *args, **dict(kwargs))

    def run_eagerly(self) -> Any:
        """Operator by operator, but as a graph would: the caller's tensors stay as they are."""
        _faults.steps.go_back_to(self._steps_before)
        with _tracing.running(_tracing.Body(is_traced=False)):
            return _core.with_rollback(lambda: self.run_python(map(Tensor.copy, self.tensors)))

    def graph(self) -> Graph:
        function = self._function
        method, phase = getattr(function, "__func__", None), getattr(function, "phase", None)
        key = method, phase, self._through, self.outline
        graphs, trace = _graphs_of(self.owner), functools.partial(Graph, self)
        found = graphs.get(key, trace)
        if not found.is_current():
            graphs.forget(key)
            return graphs.get(key, trace)
        return found

    def run(self) -> Any:
        return self.graph().run(self)
