"""`porcini check`: the MindSpore names that a program uses and Porcini lacks."""

import ast
import dis
import functools
import importlib
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from porcini._uses import uses

_MISSING, _REFUSED = "is missing", "is not implemented"


@functools.cache
def _module(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return None


def _exports(name: str) -> list[str]:
    module = _module(name)
    public = [each for each in vars(module) if not each.startswith("_")] if module else []
    return getattr(module, "__all__", public)


def only_refuses(thing: Any) -> bool:
    """Whether it is a function, or a class's constructor, that can only say "not implemented"."""
    function = thing.__init__ if inspect.isclass(thing) else thing
    if not inspect.isfunction(function) or "NotImplementedError" not in function.__code__.co_names:
        return False
    return not any(step.opname.startswith("RETURN") for step in dis.get_instructions(function))


@functools.cache
def _lack(name: str, module: str) -> tuple[str, str] | None:
    """The part of `name` that cannot be used, and why. Only modules and classes are looked into."""
    found: Any = _module(module)
    if found is None:
        return name, _MISSING
    path = module
    for part in name.removeprefix(module).split(".")[1:]:
        owner, path = found, f"{path}.{part}"
        if not isinstance(owner, ModuleType | type):
            break
        try:
            found = getattr(owner, part)
        except AttributeError:
            found = _module(path) if isinstance(owner, ModuleType) else None
            if found is None:
                return path, _MISSING
        # A method that only refuses is one for a subclass to define.
        if isinstance(owner, ModuleType) and only_refuses(found):
            return path, _REFUSED
    return None


def _sources(path: Path, complain: Callable[[OSError], None]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, inner, files in os.walk(path, onerror=complain):
        inner[:] = sorted(
            name
            for name in inner
            if not name.startswith(".") and not os.path.exists(Path(folder, name, "pyvenv.cfg"))
        )
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


def _findings(source: Path) -> dict[str, tuple[int, str]]:
    """For each name that is lacking, the first line that uses it, and why."""
    found: dict[str, tuple[int, str]] = {}
    for use in uses(ast.parse(source.read_bytes(), source), _exports):
        lack = _lack(use.name, use.module)
        # What could not be imported is reported once, at its import.
        if lack and not any(f"{name}.".startswith(f"{lack[0]}.") for name in found):
            found[lack[0]] = use.line, lack[1]
    return found


def check(paths: list[Path]) -> int:
    """Prints the findings. Returns 2 if a file could not be read, else 1 if there are any."""
    unread: list[str] = []
    names: set[str] = set()
    count = 0

    def complain(where: object, reason: object) -> None:
        unread.append(f"{where}: cannot be read: {reason}")
        print(unread[-1], file=sys.stderr)

    def complain_of(error: OSError) -> None:
        complain(error.filename, error.strerror)

    # Old programs have escapes that Python now warns of, and use deprecated names.
    warnings.simplefilter("ignore")
    for source in (source for path in paths for source in _sources(path, complain_of)):
        try:
            found = _findings(source)
        except OSError as error:
            complain_of(error)
        except SyntaxError as error:
            complain(f"{source}:{error.lineno or 1}", error.msg)
        except (ValueError, RecursionError, MemoryError) as error:
            complain(source, error)
        else:
            count += 1
            names |= found.keys()
            for name, (line, why) in found.items():
                print(f"{source}:{line}: {name} {why}")
    print(f"Files read: {count}. Not read: {len(unread)}. Names that Porcini lacks: {len(names)}.")
    return 2 if unread else 1 if names else 0
