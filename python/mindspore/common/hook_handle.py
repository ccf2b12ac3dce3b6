"""What registering a hook returns."""

from collections.abc import Callable
from typing import Any


class HookHandle:
    """It is the hook's key among those of its cell."""

    def __init__(self, hooks: dict["HookHandle", Callable[..., Any]]) -> None:
        self._hooks = hooks

    def remove(self) -> None:
        """Removes the hook, if it is still there."""
        self._hooks.pop(self, None)
