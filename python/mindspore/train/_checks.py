"""Checks of the arguments that `Model`, its companions and the checkpoint functions take."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mindspore.common._checks import Checker


class Check(Checker):
    def types(self, *types: Any, **arguments: Any) -> None:
        """Each argument must have one of the types."""
        for name, value in arguments.items():
            self._type(repr(name), value, types)

    def at_least(self, least: float, *types: type, **arguments: Any) -> None:
        """Each argument must be a number of one of the types, and no less than `least`."""
        self.types(*types, **arguments)
        for name, value in arguments.items():
            if isinstance(value, bool):
                self.fail(name, value, "a number", TypeError)
            if value is not None and not value >= least:
                self.fail(name, value, f"{least} or more")

    def one_of(self, choices: Sequence[str], **arguments: Any) -> None:
        self.types(str, **arguments)
        for name, value in arguments.items():
            if value not in choices:
                self.fail(name, value, f"one of {list(choices)}")

    def unimplemented(self, name: str, value: Any, feature: str, supported: Any) -> None:
        """Refuses any value but the supported one, since the others need `feature`."""
        if value != supported:
            expected = f"{supported!r}, since {feature} is not implemented"
            self.fail(name, value, expected, NotImplementedError)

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

    def folder(self, name: str, given: Any) -> Path:
        """It need not exist. It is made absolute, since the program may change its own folder."""
        self._type(repr(name), given, (str, os.PathLike))
        if not os.fspath(given).strip():
            self.fail(name, given, "the path of a folder")
        return Path(given).absolute()

    def file_names(self, **arguments: Any) -> None:
        """Each argument is to be a part of a file's name."""
        self.types(str, **arguments)
        for name, value in arguments.items():
            if "/" in value:
                self.fail(name, value, "a name with no '/'")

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
            raise TypeError(f"{self.subject}: {what} is {self.shown(value)}; expected {expected}.")
