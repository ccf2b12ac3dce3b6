"""Functions that only call an operator."""

import functools
from collections.abc import Callable
from typing import Any

from mindspore.ops import operations


@functools.lru_cache(maxsize=1024, typed=True)
def _instance(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(operations, name)(*args, **kwargs)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def configured(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """The operator with those attributes, made once."""
    return _instance(name, *_frozen(args), **{key: _frozen(x) for key, x in kwargs.items()})


def function_of(name: str, inputs: str = "x") -> Callable[..., Any]:
    """A function of the operator's inputs, under the names `inputs`, and then of its attributes."""
    names = inputs.split()

    def function(*args: Any, **kwargs: Any) -> Any:
        if len(args) == len(names) and not kwargs:
            return _instance(name)(*args)
        given = list(args[: len(names)])
        for missing in names[len(given) :]:
            if missing not in kwargs:
                raise TypeError(f"{name}: the argument {missing!r} is missing.")
            given.append(kwargs.pop(missing))
        return configured(name, *args[len(names) :], **kwargs)(*given)

    function.__name__ = name
    function.__doc__ = f"`{name}` as a function: of {', '.join(names)}, and then of its attributes."
    return function
