"""Applying one function to many values, and choosing it by their types."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from mindspore.common.sparse_tensor import COOTensor, CSRTensor, RowTensor
from mindspore.common.tensor import Tensor

_Function = Callable[..., Any]
_F = TypeVar("_F", bound=_Function)

_TYPE_TESTS: dict[str, Callable[[Any], bool]] = {
    "Tensor": lambda x: isinstance(x, Tensor),
    "RowTensor": lambda x: isinstance(x, RowTensor),
    "COOTensor": lambda x: isinstance(x, COOTensor),
    "SparseTensor": lambda x: isinstance(x, COOTensor),
    "CSRTensor": lambda x: isinstance(x, CSRTensor),
    "Number": lambda x: isinstance(x, int | float | complex),
    "Bool": lambda x: isinstance(x, bool),
    "String": lambda x: isinstance(x, str),
    "Tuple": lambda x: isinstance(x, tuple),
    "List": lambda x: isinstance(x, list),
    "Dictionary": lambda x: isinstance(x, dict),
    "None": lambda x: x is None,
    "Function": callable,
}


class MultitypeFuncGraph:
    """A function with one overload for each list of type names, such as "Tensor" and "Number"."""

    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self._overloads: list[tuple[tuple[str, ...], _Function]] = []

    def register(self, *type_names: str) -> Callable[[_F], _F]:
        """A decorator. A type that Porcini has no values of, such as "RefKey", never matches."""
        if not all(isinstance(name, str) for name in type_names):
            raise TypeError(f"{self.name}: the types are {type_names}; expected their names.")

        def add(function: _F) -> _F:
            self._overloads.append((type_names, function))
            return function

        return add

    def __call__(self, *args: Any) -> Any:
        if len(self._overloads) == 1:
            return self._overloads[0][1](*args)
        # A bool is a number too, but an overload that names it comes first.
        for names, function in sorted(self._overloads, key=lambda each: -each[0].count("Bool")):
            if len(names) == len(args) and all(
                name in _TYPE_TESTS and _TYPE_TESTS[name](x)
                for name, x in zip(names, args, strict=True)
            ):
                return function(*args)
        given = tuple(type(x).__name__ for x in args)
        known = [names for names, _ in self._overloads]
        raise ValueError(f"{self.name}: the arguments are {given}; expected one of {known}.")


class Map:
    """Applies a function to the items of equally long sequences, and returns a tuple.

    The function is `ops`, or else the first argument of each call.
    """

    def __init__(self, ops: _Function | None = None, reverse: bool = False) -> None:
        self.ops = ops
        self.reverse = reverse

    def __call__(self, *args: Any) -> Any:
        return self._apply(*args) if self.ops is None else self._apply(self.ops, *args)

    def _apply(self, function: _Function, *sequences: Any) -> Any:
        lengths = [len(each) if isinstance(each, tuple | list) else None for each in sequences]
        if None in lengths or len(set(lengths)) != 1:
            raise ValueError(
                f"{type(self).__name__}: the arguments have lengths {lengths}; expected tuples or "
                "lists of one length."
            )
        step = -1 if self.reverse else 1
        return tuple(function(*items) for items in list(zip(*sequences, strict=True))[::step])[
            ::step
        ]


class HyperMap(Map):
    """As `Map`, but it goes down through nested sequences until one argument is a lone value."""

    def _apply(self, function: _Function, *sequences: Any) -> Any:
        if not all(isinstance(each, tuple | list) for each in sequences):
            return function(*sequences)
        return super()._apply(functools.partial(self._apply, function), *sequences)


hyper_map = HyperMap()
