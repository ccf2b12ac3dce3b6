"""Named settings with types, defaults and limits."""

import copy
from collections.abc import Container, Mapping
from typing import Any, NamedTuple


class Option(NamedTuple):
    """A setting takes the type of its default, unless `types` says otherwise."""

    default: Any
    allowed: Container[Any] | None = None
    types: tuple[type, ...] = ()


def _describe(allowed: Container[Any]) -> str:
    if isinstance(allowed, range):
        return f"from {allowed[0]} to {allowed[-1]}"
    return f"one of {allowed}"


class Options:
    """The current values of a table of options. `subject` is the function that sets them."""

    def __init__(self, subject: str, table: Mapping[str, Option]) -> None:
        self._subject = subject
        self._table = dict(table)
        self.values: dict[str, Any] = {}
        self.reset()

    def reset(self) -> None:
        self.values.update({name: copy.copy(each.default) for name, each in self._table.items()})

    def change_default(self, name: str, default: Any) -> None:
        self._table[name] = self._table[name]._replace(default=default)

    def _option(self, name: str) -> Option:
        if name not in self._table:
            known = ", ".join(sorted(self._table))
            raise ValueError(f"{self._subject}: there is no option {name!r}; expected {known}.")
        return self._table[name]

    def get(self, name: str) -> Any:
        self._option(name)
        return self.values[name]

    def check(self, changes: Mapping[str, Any]) -> None:
        for name, value in changes.items():
            option = self._option(name)
            types = option.types or (type(option.default),)
            given = f"{self._subject}: {name!r} is {value!r}"
            if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
                raise TypeError(f"{given}; expected {' or '.join(t.__name__ for t in types)}.")
            if option.allowed is not None and value not in option.allowed:
                raise ValueError(f"{given}; expected {_describe(option.allowed)}.")

    def update(self, changes: Mapping[str, Any]) -> None:
        """Changes all of them or, if one is wrong, none."""
        self.check(changes)
        self.values.update(changes)
