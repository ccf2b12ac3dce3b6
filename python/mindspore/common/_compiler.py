"""Graph mode: a Python function is traced once for each kind of call, and then replayed."""

import copy
import itertools
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from mindspore.common import _retracing, _tracing, _tree
from mindspore.common._assumptions import Definitions, Settings, Structure, is_cell
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from porcini import _caller, _core, _faults

_T = TypeVar("_T")

_GRAPHS_PER_OWNER = 256
_MOST_COURSES = 32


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


class Graph:
    """All that is known of one kind of call.

    That is one function, if the trace read no value. If it did, there are branches, and each new
    outcome is traced when it first comes. With an `obstacle`, the Python runs eagerly instead.
    """

    def __init__(self, call: "Call", history: _retracing.History) -> None:
        self.function: _core.Function | None = None
        self.obstacle = ""
        # What others made of it, for the same inputs and outputs.
        self.derived: Recent[Any] = Recent(16)
        self.history = history
        self._branches = _core.Branches()
        self._endings: dict[int, _tree.Outline] = {}
        self._ending_numbers = itertools.count()
        self._has_warned = False
        self._assumptions: list[Definitions | Structure] = []
        self._callbacks: list[Callable[..., Any]] = []

        first = _tracing.Body(is_traced=True)
        walk = _core.Walk(self._branches, call.tensors)
        self._trace(call, walk, first)
        self._settings = Settings([call.owner, *first.cells.values()])
        if self.function is None:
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
        finally:
            self._callbacks += body.callbacks
        roots = [call.function, *body.cells.values()]
        self._assumptions += Definitions(roots), Structure([call.owner, *roots])

    def is_current(self) -> bool:
        for each in self._assumptions:
            if not each.is_current():
                return False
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
        if _core.is_watching():
            return self._run_eagerly(call)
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
        return self._run_eagerly(call)

    def _run_eagerly(self, call: "Call") -> Any:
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


class _Graphs(Recent[Graph]):
    """Those of one owner. Its copies start with none."""

    def __init__(self, owner: object) -> None:
        super().__init__(_GRAPHS_PER_OWNER)
        self.owner = weakref.ref(owner)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


# By the `id` of a function's owner, which need not be hashable.
_graphs: dict[int, _Graphs] = {}
_histories: Recent[_retracing.History] = Recent(256)


def _graphs_of(owner: object) -> _Graphs:
    # A cell holds its own, so that it is freed even if they refer to it.
    if is_cell(owner):
        held: _Graphs | None = vars(owner).get("_graphs")
        if held is None or held.owner() is not owner:
            held = vars(owner)["_graphs"] = _Graphs(owner)
        return held
    if id(owner) not in _graphs:
        weakref.finalize(owner, _graphs.pop, id(owner), None)
        _graphs.setdefault(id(owner), _Graphs(owner))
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
        self.function = function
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
        return Call(self.function, args, dict(kwargs), self._through)

    def through(self, through: Callable[..., Any]) -> "Call":
        twin = copy.copy(self)
        twin._through = through
        return twin

    def run_python(self, tensors: Iterable[Tensor]) -> Any:
        args, kwargs = _tree.put_together(self.outline, iter(tensors))
        return (self._through or run_body)(self.function, *args, **dict(kwargs))

    def run_eagerly(self) -> Any:
        """Operator by operator, but as a graph would: the caller's tensors stay as they are."""
        _faults.steps.go_back_to(self._steps_before)
        with _tracing.running(_tracing.Body(is_traced=False)):
            return _core.with_rollback(lambda: self.run_python(map(Tensor.copy, self.tensors)))

    def graph(self) -> Graph:
        function = self.function
        method, phase = getattr(function, "__func__", None), getattr(function, "phase", None)
        key = method, phase, self._through, self.outline
        graphs = _graphs_of(self.owner)
        found = graphs.get(key, self._new_graph)
        if not found.is_current():
            graphs.forget(key)
            found = graphs.get(key, self._new_graph)
        found.history.runs += 1
        return found

    def _new_graph(self) -> Graph:
        name = getattr(self.function, "__qualname__", type(self.function).__name__)
        history = _histories.get((name, _caller.calling_line()), lambda: _retracing.History(name))
        args, kwargs = _tree.put_together(self.outline, iter(self.tensors))
        history.note(self.owner, args, dict(kwargs))
        return Graph(self, history)

    def run(self) -> Any:
        try:
            return self.graph().run(self)
        except Exception as error:
            _caller.shorten_traceback(error)
            raise
