"""The parts of an entry, as Markdown."""

import inspect
from collections.abc import Callable
from enum import Enum
from typing import Any

from mindspore import Type

NOTICE = "<!-- tools/write_reference.py writes this file. `make format` runs it. -->"


def shown(value: Any) -> str:
    """A default value. One that has no short spelling is `...`."""
    if isinstance(value, Type):
        return f"ms.{str(value).lower()}"
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    return repr(value) if isinstance(value, int | float | str | tuple | list | None) else "..."


def parameters(function: Callable[..., Any], skipped: int = 0) -> str:
    """Without annotations, and without the first `skipped`."""
    listed: list[str] = []
    for each in list(inspect.signature(function).parameters.values())[skipped:]:
        if each.kind is each.KEYWORD_ONLY and not any(text[0] == "*" for text in listed):
            listed.append("*")
        bare = str(each.replace(annotation=each.empty, default=each.empty))
        listed.append(bare if each.default is each.empty else f"{bare}={shown(each.default)}")
    return ", ".join(listed)


def summary(thing: Any) -> str:
    """The first paragraph of its own doc string."""
    return inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0].replace("\n", " ")
