"""The pages of the other classes and functions, from their signatures and doc strings."""

import functools
import importlib
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from mindspore import ops
from porcini._check import only_refuses
from reference import operators
from reference.entries import NOTICE, parameters, summary
from reference.names import public_names

# Each page's modules, under `mindspore`. What several offer stands under the first.
PAGES = {
    "nn": "nn nn.transformer nn.probability.distribution nn.probability.bijector",
    "ops": "ops",
    "numpy": "numpy",
    "dataset": """dataset dataset.config dataset.transforms.c_transforms
        dataset.transforms.py_transforms dataset.transforms dataset.vision.c_transforms
        dataset.vision.py_transforms dataset.vision dataset.text mindrecord""",
    "train": "train train.serialization amp communication",
    "common": "common common.initializer context parallel profiler",
}

INDEX = """\
# API reference

{notice}

An entry has the name, the arguments and a summary; `help()` gives the types and the rest.
A class lists the methods that it adds to its base. `mindspore` itself also offers most of
`common`, `context` and `train`. The functions of `mindspore.numpy` do what NumPy's do, with
[a few differences](../functions.md#mindsporenumpy).

| page | modules |
|---|---|
| [operators](../operators.md) | the operator classes of `mindspore.ops` |
{rows}
"""

_OPERATORS = {each for each in vars(ops.operations).values() if isinstance(each, type)}


@dataclass
class Entry:
    thing: Any
    names: list[str] = field(default_factory=list)


def _is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith(("mindspore", "porcini"))


def _line(name: str, arguments: str | None, about: str) -> str:
    call = "" if arguments is None else f"`({arguments})`"
    return f"- **{name}**{call} {about}".rstrip() + "\n"


def _members(kind: type, listed: set[int]) -> Iterator[str]:
    """Its methods and properties, but for those that a listed base has too."""
    inherited = {name for base in kind.__mro__[1:] if id(base) in listed for name in dir(base)}
    ours = {name for base in filter(_is_ours, kind.__mro__) for name in vars(base)}
    for name in sorted(name for name in ours - inherited if name[0] != "_"):
        member = getattr(kind, name)
        if only_refuses(member) and not member.__doc__:
            continue
        if isinstance(member, property | functools.cached_property):
            yield _line(name, None, summary(member))
        elif isinstance(member, ops.Primitive):
            yield _line(name, None, f"`{type(member).__name__}` as a method.")
        elif inspect.isfunction(member) or inspect.ismethod(member):
            is_static = isinstance(inspect.getattr_static(kind, name), staticmethod | classmethod)
            yield _line(name, _arguments(member, 0 if is_static else 1), summary(member))


def _arguments(function: Any, skipped: int = 0) -> str | None:
    """Nothing for one that only passes its arguments on."""
    listed = parameters(function, skipped)
    return None if listed in ("*args, **kwargs", "**kwargs") else listed


def _described(entry: Entry, listed: set[int]) -> str:
    thing, (name, *others) = entry.thing, entry.names
    also = f" Also {', '.join(f'`{other}`' for other in others)}." if others else ""
    if type(thing) in _OPERATORS:
        inputs = operators.described(type(thing))[0][1]
        return _line(name, inputs, f"`{type(thing).__name__}` as a function.{also}")
    if not isinstance(thing, type):
        return _line(name, _arguments(thing), (summary(thing) + also).strip())
    if issubclass(thing, Enum):
        return _line(name, None, f"One of {', '.join(f'`{x}`' for x in thing.__members__)}.")
    constructor = inspect.getattr_static(thing, "__init__")
    arguments = _arguments(constructor, 1) if inspect.isfunction(constructor) else None
    members = "".join(f"  {line}" for line in _members(thing, listed))
    return _line(name, arguments, (summary(thing) + also).strip()) + members


def _entries(module_name: str, listed: set[int]) -> list[Entry]:
    """The module's callables that are not yet `listed`, which they then join."""
    module = importlib.import_module(module_name)
    found: dict[int, Entry] = {}
    for name in sorted(public_names(module), key=lambda name: (name.lower(), name)):
        thing = getattr(module, name)
        if (
            callable(thing)
            and _is_ours(thing)
            and id(thing) not in listed
            and not only_refuses(thing)
        ):
            found.setdefault(id(thing), Entry(thing)).names.append(name)
    listed.update(found)
    return list(found.values())


def pages() -> dict[str, str]:
    """By file name."""
    modules = {page: [f"mindspore.{x}" for x in names.split()] for page, names in PAGES.items()}
    modules["porcini"] = ["porcini"]
    listed = set(map(id, _OPERATORS))
    entries = {name: _entries(name, listed) for names in modules.values() for name in names}

    rows = (
        f"| [{page}]({page}.md) | {', '.join(f'`{name}`' for name in names)} |"
        for page, names in modules.items()
    )
    texts = {"README.md": INDEX.format(notice=NOTICE, rows="\n".join(rows))}
    for page, names in modules.items():
        texts[f"{page}.md"] = f"# Reference: {page}\n\n{NOTICE}\n" + "".join(
            f"\n## `{name}`\n\n" + "".join(_described(entry, listed) for entry in entries[name])
            for name in names
        )
    return texts
