"""Names that a program can import, and that raise when it uses them."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NoReturn


def refusal(name: str) -> Callable[..., NoReturn]:
    """A function that says that `name` is not implemented."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{name} is not implemented in Porcini.")

    return refuse


def unimplemented_names(module: str, names: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, with which `names` can be imported but raise when they are used."""

    @functools.cache
    def lookup(name: str) -> type:
        if name not in names.split():
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return type(name, (), {"__init__": refusal(f"{module}.{name}")})

    return lookup


def also_as_submodules(module: str, names: str) -> None:
    """Lets a module stand for the submodules over which MindSpore spreads its names."""
    for name in names.split():
        sys.modules[f"{module}.{name}"] = vars(sys.modules[module])[name] = sys.modules[module]
