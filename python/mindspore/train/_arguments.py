"""Checks of the arguments that the checkpoint functions take."""

import reprlib
from collections.abc import Iterable
from typing import Any, NamedTuple


class Checker(NamedTuple):
    """Its errors begin with `subject`, the function that was called."""

    subject: str

    def types(self, *types: Any, **arguments: Any) -> None:
        """Each argument must have one of the types."""
        for name, value in arguments.items():
            self._type(repr(name), value, types)

    def items(self, items: Iterable[tuple[Any, Any]], *types: type) -> None:
        """Each must pair a name with a value of one of the types."""
        for name, value in items:
            self._type("a name", name, (str,))
            self._type(f"the value of {name!r}", value, types)

    def prefixes(self, name: str, given: Any) -> tuple[str, ...]:
        """None, one or several prefixes, each returned with a dot at its end."""
        if given is None:
            return ()
        self._type(repr(name), given, (str, list, tuple))
        prefixes = [given] if isinstance(given, str) else given
        if not prefixes:
            raise ValueError(f"{self.subject}: {name!r} is empty; expected a prefix or more.")
        for prefix in prefixes:
            self._type(f"an item of {name!r}", prefix, (str,))
        return tuple(prefix.removesuffix(".") + "." for prefix in prefixes)

    def no_key(self, **keys: Any) -> None:
        """Refuses a cipher's key, and keeps it out of the message."""
        for name, key in keys.items():
            if key is not None:
                raise NotImplementedError(
                    f"{self.subject}: {name!r} is given, but encryption is not implemented; "
                    "expected None."
                )

    def _type(self, what: str, value: Any, types: tuple[type, ...]) -> None:
        if not isinstance(value, types):
            expected = " or ".join(each.__name__ for each in types)
            raise TypeError(
                f"{self.subject}: {what} is {reprlib.repr(value)}; expected {expected}."
            )
