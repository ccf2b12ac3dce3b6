"""The base of the operator classes."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from mindspore.parallel._auto_parallel_context import is_strategy
from porcini import _core

_Self = TypeVar("_Self", bound="Primitive")
_Strategy = tuple[tuple[int, ...], ...]


class Primitive(_core.Operator):
    """An operator with its attributes, which also read as Python attributes."""

    in_strategy: _Strategy | None = None

    def __init__(self, name: str) -> None:
        self.name = self.instance_name = name
        self.attrs: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["attrs"][name]
        except KeyError:
            raise AttributeError(f"{type(self).__name__!r} has no attribute {name!r}") from None

    def add_prim_attr(self: _Self, name: str, value: Any) -> _Self:
        """Sets an attribute. One that the operator does not define is only stored."""
        self.attrs[name] = value
        return self

    def set_prim_instance_name(self: _Self, instance_name: str) -> _Self:
        self.instance_name = instance_name
        return self

    def shard(
        self: _Self, in_strategy: _Strategy | None = None, out_strategy: _Strategy | None = None
    ) -> _Self:
        """Says into how many equal pieces each dimension of each input is cut.

        It is checked when the network is compiled in a mode that partitions, and ignored otherwise.
        """
        for name, strategy in ("in_strategy", in_strategy), ("out_strategy", out_strategy):
            if strategy is not None and not is_strategy(strategy):
                raise TypeError(
                    f"{self.name}: {name!r} is {strategy!r}; expected a tuple of tuples of ints."
                )
        if out_strategy is not None:
            if in_strategy is None:
                raise ValueError(f"{self.name}: got 'out_strategy' alone; expected 'in_strategy'.")
            raise NotImplementedError(f"{self.name}: 'out_strategy' is not implemented.")
        self.in_strategy = in_strategy
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.attrs.items())
        return f"Prim[{self.name}]" + (f"<{settings}>" if settings else "")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).__new__, (type(self),), vars(self) | {"attrs": dict(self.attrs)}


class RegisteredPrimitive(Primitive):
    """An operator that the engine defines. Each has a subclass of its name."""

    _definition: _core.Definition

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _core.Operator.__init__(self, self._definition.name, args, kwargs)
        super().__init__(self._definition.name)
        self.attrs.update(self._attributes)

    def add_prim_attr(self, name: str, value: Any) -> "RegisteredPrimitive":
        if name in self._attributes:
            self._set_attributes(self._attributes | {name: value})
        return super().add_prim_attr(name, value)

    def shard(
        self, in_strategy: _Strategy | None = None, out_strategy: _Strategy | None = None
    ) -> "RegisteredPrimitive":
        super().shard(in_strategy, out_strategy)
        self._set_strategy(in_strategy)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = {each.name: state["attrs"][each.name] for each in self._definition.attributes}
        RegisteredPrimitive.__init__(self, **own)
        vars(self).update(state)
        self.shard(self.in_strategy)


def constexpr(
    fn: Callable[..., Any] | None = None, get_instance: bool = True, name: str | None = None
) -> Callable[..., Any]:
    """Marks a function of constants. A trace runs all Python once, so it stays as it is."""
    if fn is None:
        return functools.partial(constexpr, get_instance=get_instance)
    return fn if get_instance else lambda: fn
