"""What a graph takes for granted about the Python that it was traced from.

It is all held weakly, since a graph must not keep its owner alive.
"""

import contextlib
import dis
import functools
import re
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, ClassVar

from porcini import _caller

_Weak = Callable[[], Any]

_PLAIN = (bool, int, float, str)
_LIBRARIES = re.compile(r"/lib(64)?/python3")


def is_cell(item: object) -> bool:
    return hasattr(type(item), "cells_and_names")


def _cells_below(roots: Iterable[Any]) -> list[Any]:
    seen: set[Any] = set()
    return [cell for root in roots if is_cell(root) for _, cell in root.cells_and_names(seen)]


class Settings:
    """The numbers, flags and strings among the attributes of some cells, as they are now."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._by_cell = [
            (weakref.ref(cell), [x for x in vars(cell).copy().items() if type(x[1]) in _PLAIN])
            for cell in _cells_below(roots)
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


class Structure:
    """The children and the parameters of some cells, as they are now."""

    # Changes with any cell's parts, so that nothing is compared while none does.
    _edition: ClassVar[object] = object()

    @classmethod
    def note_change(cls) -> None:
        cls._edition = object()

    def __init__(self, roots: Iterable[Any]) -> None:
        self._compared = self._edition
        self._parts = [
            (weakref.ref(cell), list(map(weakref.ref, _parts_of(cell))))
            for cell in _cells_below(roots)
        ]

    def is_current(self) -> bool:
        if self._compared is not (edition := self._edition):
            for reference, parts in self._parts:
                cell, then = reference(), [id(part()) for part in parts]
                if cell is not None and list(map(id, _parts_of(cell))) != then:
                    return False
            self._compared = edition
        return True


def _parts_of(cell: Any) -> list[Any]:
    return [*cell._cells.values(), *cell._params.values()]


def _global_of(function: FunctionType, name: str, default: None) -> Any:
    return function.__globals__.get(name, default)


@functools.lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> tuple[set[str], set[str]]:
    """The globals that it reads, and all its names. Both include those of its inner functions."""
    read = {x.argval for x in dis.get_instructions(code) if x.opname == "LOAD_GLOBAL"}
    inner = [_names_in(each) for each in code.co_consts if isinstance(each, CodeType)]
    return read.union(*(x[0] for x in inner)), set(code.co_names).union(*(x[1] for x in inner))


class Definitions:
    """The user's code that some functions and cells lead to, by way of globals and attributes.

    A notebook defines it again and again, and its `%autoreload` even changes it in place.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        # That `look_up(holder, name, None)` is the value.
        self._facts: dict[Hashable, tuple[Callable[..., Any], _Weak, str, _Weak]] = {}
        for root in roots:
            if is_cell(root):
                self._follow_members(type(root), ["construct", "bprop"])
            else:
                self._follow(root, type(getattr(root, "__self__", None)))

    def is_current(self) -> bool:
        for look_up, reference, name, value in self._facts.values():
            if (holder := reference()) is not None and look_up(holder, name, None) is not value():
                return False
        return True

    def _note(self, look_up: Callable[..., Any], holder: Any, name: str) -> Any:
        """What the name stands for, unless that is known already or is no code."""
        key, value = (look_up, id(holder), name), look_up(holder, name, None)
        is_code = callable(value) or isinstance(value, CodeType)
        if key in self._facts or not is_code or not type(value).__weakrefoffset__:
            return None
        self._facts[key] = look_up, weakref.ref(holder), name, weakref.ref(value)
        return value

    def _follow(self, item: Any, space: Any) -> None:
        function = _users_function(item)
        if function is not None and self._note(getattr, function, "__code__"):
            read, names = _names_in(function.__code__)
            for name in read:
                self._follow(self._note(_global_of, function, name), object)
                if isinstance(named := function.__globals__.get(name), ModuleType | type):
                    self._follow_members(named, names & vars(named).keys())
            self._follow_members(space, names)

    def _follow_members(self, space: Any, names: Iterable[str]) -> None:
        """Those of a class or a module."""
        for name in names:
            member = getattr(space, name, None)
            # A descriptor, such as a class method, may make a new object each time.
            if _users_function(member) and member is getattr(space, name):
                self._follow(self._note(getattr, space, name), space)


def _users_function(item: Any) -> FunctionType | None:
    item = item.__func__ if isinstance(item, MethodType) else item
    while "__wrapped__" in getattr(item, "__dict__", ()):
        item = item.__wrapped__
    if not isinstance(item, FunctionType) or _LIBRARIES.search(item.__code__.co_filename):
        return None
    return item if _caller.is_users(item.__code__) else None
