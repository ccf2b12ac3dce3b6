"""Checks of the arguments that `Model` and its companions take."""

import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn

from mindspore.train._arguments import Checker


class Check(Checker):
    """Adds checks of values to those of types."""

    def fail(
        self, name: str, value: Any, expected: str, error: type[Exception] = ValueError
    ) -> NoReturn:
        raise error(f"{self.subject}: {name!r} is {reprlib.repr(value)}; expected {expected}.")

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
