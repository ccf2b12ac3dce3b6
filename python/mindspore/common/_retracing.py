"""Tells the user why a function is traced again and again."""

import reprlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from porcini import _caller

_TRACES_BEFORE_WARNING = 16
_RUNS_WORTH_A_TRACE = 3


class _Argument(NamedTuple):
    """What a graph is specialised for, in words, and how to keep that from changing."""

    state: str
    remedy: str


def _described(path: str, value: Any) -> Iterator[tuple[str, _Argument]]:
    if isinstance(value, Tensor) and not isinstance(value, Parameter):
        remedy = "Pad the inputs to a few shapes."
        yield path, _Argument(f"{value.dtype} of shape {value.shape}", remedy)
    elif isinstance(value, tuple | list | dict):
        yield path, _Argument(f"of length {len(value)}", "Pad it to a few lengths.")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _described(f"{path}[{key!r}]", item)
    elif isinstance(value, int | float | complex | str | None):
        remedy = "Pass a number that varies as a Tensor."
        yield path, _Argument(reprlib.repr(value), "" if isinstance(value, str) else remedy)
    else:
        state = f"the {type(value).__name__} at {id(value):#x}"
        yield path, _Argument(state, "Pass the same object each time, or a Tensor.")


class History:
    """The traces that one line has called for, of one function or class of cell."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._count = self.runs = 0
        # Of the last trace.
        self._owner: Callable[[], Any] = lambda: None
        self._arguments: dict[str, _Argument] = {}

    def note(self, owner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        if self._count < _TRACES_BEFORE_WARNING and self.runs >= _RUNS_WORTH_A_TRACE * self._count:
            self._count = self.runs = 0
        self._count += 1
        if self._count not in (_TRACES_BEFORE_WARNING - 1, _TRACES_BEFORE_WARNING):
            return
        named = [(f"argument {i + 1}", x) for i, x in enumerate(args)]
        named += [(f"argument {name!r}", x) for name, x in kwargs.items()]
        arguments = dict(leaf for each in named for leaf in _described(*each))
        if self._count == _TRACES_BEFORE_WARNING:
            reason = self._reason(owner, arguments).rstrip()
            _caller.warn(f"{self._name} has been compiled {self._count} times here: {reason}")
        self._owner, self._arguments = weakref.ref(owner), arguments

    def _reason(self, owner: Any, arguments: dict[str, _Argument]) -> str:
        if self._owner() is not owner:
            return "it is a new object each time. Make it once, outside the loop."
        for path, now in arguments.items():
            if (then := self._arguments.get(path, now)) != now:
                return f"{path} was {then.state}, and is now {now.state}. {now.remedy}"
        return "its phase, its parts, its parameters' shapes or the code that it calls changed."
