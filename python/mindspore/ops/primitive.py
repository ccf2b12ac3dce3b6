"""The base of the operator classes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from mindspore.ops import _defined
from mindspore.parallel._auto_parallel_context import is_strategy
from mindspore.parallel._idioms import strategy_of
from porcini import _core

_Self = TypeVar("_Self", bound="Primitive")
_Strategy = tuple[tuple[int, ...], ...]


class Primitive(_core.Operator):
    """An operator with its attributes, which also read as Python attributes."""

    in_strategy: _Strategy | None = None
    out_strategy: _Strategy | None = None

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

    def del_prim_attr(self: _Self, name: str) -> _Self:
        self.attrs.pop(name, None)
        return self

    def init_prim_io_names(self, inputs: list[str], outputs: list[str]) -> None:
        self.attrs.update(input_names=inputs, output_names=outputs)

    def recompute(self: _Self, mode: bool = True) -> _Self:
        """Says whether the gradient computes its result again, whatever its cell says."""
        if not isinstance(mode, bool):
            raise TypeError(f"{self.name}: 'mode' is {mode!r}; expected a bool.")
        self.attrs["recompute"] = mode
        return self

    def set_stage(self: _Self, stage: int) -> _Self:
        return self.add_prim_attr("stage", stage)

    def set_const_prim(self, is_const_prim: bool) -> None:
        """Changes nothing: an operator whose `infer_value` gives a value always is a constant."""

    def _call_own(self, /, *args: Any) -> Any:
        """The engine sends the calls of operators that are not its own here."""
        return _defined.call(self, args)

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
        if out_strategy is not None and in_strategy is None:
            raise ValueError(f"{self.name}: got 'out_strategy' alone; expected 'in_strategy'.")
        self.in_strategy, self.out_strategy = in_strategy, out_strategy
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
        super().add_prim_attr(name, value)
        if name.startswith("manual_split"):
            self.shard(self.in_strategy, self.out_strategy)
        return self

    def shard(
        self, in_strategy: _Strategy | None = None, out_strategy: _Strategy | None = None
    ) -> "RegisteredPrimitive":
        super().shard(in_strategy, out_strategy)
        self._set_strategy(strategy_of(self.name, self.attrs, in_strategy), out_strategy)
        return self

    def recompute(self, mode: bool = True) -> "RegisteredPrimitive":
        super().recompute(mode)
        self._is_recomputed = mode
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = {each.name: state["attrs"][each.name] for each in self._definition.attributes}
        RegisteredPrimitive.__init__(self, **own)
        vars(self).update(state)
        self.shard(self.in_strategy, self.out_strategy)
        self._is_recomputed = self.attrs.get("recompute")


class _UsersPrimitive(Primitive):
    def __init_subclass__(cls) -> None:
        """A subclass's `__call__` is its implementation, to be checked and differentiated."""
        if implementation := vars(cls).get("__call__"):

            @functools.wraps(implementation)
            def call(self: Primitive, /, *args: Any, **kwargs: Any) -> Any:
                return _defined.call(self, args, functools.partial(implementation, self, **kwargs))

            cls.__call__ = call  # type: ignore[assignment, method-assign]


class PrimitiveWithInfer(_UsersPrimitive):
    """An operator of the user's, with `infer_shape` and `infer_dtype`, or with `__infer__`.

    Its implementation is its `__call__`, or is registered with `vm_impl_registry`. Its gradient
    comes from its `get_bprop`, or is registered with `bprop_getters`.
    """

    def infer_shape(self, *args: Any) -> Any:
        return None

    def infer_dtype(self, *args: Any) -> Any:
        return None

    def infer_value(self, *args: Any) -> Any:
        """Anything but None is the result. A traced tensor comes as None."""
        return None

    def __infer__(self, *args: dict[str, Any]) -> dict[str, Any]:
        return {
            track: getattr(self, f"infer_{track}")(*(each[track] for each in args))
            for track in ("dtype", "shape", "value")
        }


class PrimitiveWithCheck(_UsersPrimitive):
    """An operator of the user's that checks its inputs, and infers nothing."""

    def check_shape(self, *args: Any) -> None:
        pass

    def check_dtype(self, *args: Any) -> None:
        pass

    def __check__(self, *args: dict[str, Any]) -> None:
        self.check_dtype(*(each["dtype"] for each in args))
        self.check_shape(*(each["shape"] for each in args))


def prim_attr_register(fn: Callable[..., None]) -> Callable[..., None]:
    """Decorates an operator's `__init__`, so that each of its arguments becomes an attribute."""

    @functools.wraps(fn)
    def init(self: Primitive, /, *args: Any, **kwargs: Any) -> None:
        Primitive.__init__(self, type(self).__name__)
        bound = inspect.signature(fn).bind(self, *args, **kwargs)
        bound.apply_defaults()
        self.attrs.update(list(bound.arguments.items())[1:])
        fn(self, *args, **kwargs)

    return init


def constexpr(
    fn: Callable[..., Any] | None = None,
    get_instance: bool = True,
    name: str | None = None,
    reuse_result: bool = True,
    check: bool = True,
) -> Callable[..., Any]:
    """Marks a function of constants. A trace runs all Python once, so it stays as it is."""
    if fn is None:
        return functools.partial(constexpr, get_instance=get_instance)
    return fn if get_instance else lambda: fn
