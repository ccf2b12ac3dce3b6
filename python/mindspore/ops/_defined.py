"""Calls of operators that users define in Python."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from mindspore.common import _autodiff, _tracing, _tree
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from porcini import _core

if TYPE_CHECKING:
    from mindspore.ops.primitive import Primitive

_Function = Callable[..., Any]
_F = TypeVar("_F", bound=_Function)
_Types = list[tuple[mstype.Type, tuple[int, ...]]]


class Registry:
    """Functions that are given an operator, by its class or its name."""

    def __init__(self) -> None:
        self._getters: dict[type | str, _Function] = {}

    def register(self, prim: type | str) -> Callable[[_F], _F]:
        """A decorator."""

        def add(getter: _F) -> _F:
            self._getters[prim] = getter
            return getter

        return add

    def find(self, prim: "Primitive") -> _Function | None:
        """What the function for `prim` returns, if there is one."""
        getter = self._getters.get(type(prim)) or self._getters.get(prim.name)
        return getter(prim) if getter else None


bprop_getters = Registry()
vm_impl_registry = Registry()


def _described(value: Any) -> dict[str, Any]:
    """An input as MindSpore's inference sees it."""
    if isinstance(value, Tensor):
        known = None if value._is_traced else value
        return {
            "shape": list(value.shape),
            "dtype": mstype.tensor_type(value.dtype),
            "value": known,
        }
    if isinstance(value, tuple | list):
        items = [_described(item) for item in value]
        tracks = {key: tuple(item[key] for item in items) for key in ("shape", "dtype")}
        return tracks | {"value": None if any(item["value"] is None for item in items) else value}
    return {"shape": [], "dtype": mstype._as_type(type(value)), "value": value}


def _element_type(name: str, dtype: Any) -> mstype.Type:
    is_of_tensor = isinstance(dtype, mstype.TensorType)
    return mstype._checked(name, dtype.element_type() if is_of_tensor else dtype)


def _result_types(name: str, shapes: Any, dtypes: Any) -> _Types:
    try:
        pairs = zip(dtypes, shapes, strict=True) if _is_sequence(dtypes) else [(dtypes, shapes)]
        return [(_element_type(name, dtype), tuple(map(int, shape))) for dtype, shape in pairs]
    except (TypeError, ValueError):
        raise TypeError(
            f"{name}: the inferred shape is {shapes!r} and the dtype {dtypes!r}; expected one of "
            "each, or as many of each."
        ) from None


def _is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list)


def _checked_results(name: str, returned: Any, types: _Types) -> list[Tensor]:
    items = returned if _is_sequence(returned) else () if returned is None else (returned,)
    if len(items) != len(types):
        raise ValueError(f"{name}: the function returned {len(items)}; expected {len(types)}.")
    results = [Tensor(item, dtype) for item, (dtype, _) in zip(items, types, strict=True)]
    for result, (_, shape) in zip(results, types, strict=True):
        if result.shape != shape:
            raise ValueError(f"{name}: a result has shape {result.shape}; expected {shape}.")
    return results


def _run_opaque(prim: "Primitive", function: _Function, types: _Types, *args: Any) -> list[Tensor]:
    """Calls `function` now; or in a trace, has the graph call it."""
    name = prim.name
    tensors, outline = _tree.tensors_in(args)

    def run(operands: Sequence[Tensor]) -> list[Tensor]:
        with _tracing.running(None):
            returned = function(*_tree.put_together(outline, iter(operands)))
        # Even a function that returns nothing needs a result, by which a graph can ask for it.
        return _checked_results(name, returned, types) or [Tensor(False)]

    body = _tracing.current_trace()
    if body is None or not body.is_traced:
        return run(tensors)[: len(types)]
    codes = [(dtype.code, shape) for dtype, shape in types or [(mstype.bool_, ())]]
    body.callbacks.append(run)
    results = _core.record_callback(name, weakref.proxy(run), tensors, codes)
    if prim.attrs.get("side_effect_io"):
        _tracing.on_each_call(lambda _: None, results[0])
    return list(results[: len(types)])


def _built_in(prim: "Primitive") -> Any:
    """The engine's operator of that name, which MindSpore too would run."""
    for definition in _core.definitions():
        if prim.name in (definition.name, *definition.deprecated_names):
            names = prim.attrs.keys() & {each.name for each in definition.attributes}
            return _core.Operator(definition.name, kwargs={key: prim.attrs[key] for key in names})
    return None


def _lacks(name: str, what: str, remedy: str, *_: Any) -> Any:
    raise NotImplementedError(f"{name} has no {what}; expected {remedy}.")


def call(prim: "Primitive", args: Sequence[Any], implementation: _Function | None = None) -> Any:
    """Checks the inputs, runs the operator, and notes its gradient."""
    if "attrs" not in vars(prim):
        raise TypeError(f"{type(prim).__name__} was called before its __init__ ran.")
    name, described = prim.name, [_described(each) for each in args]
    if hasattr(prim, "__check__"):
        prim.__check__(*described)
    inferred = prim.__infer__(*described) if hasattr(prim, "__infer__") else {}
    if inferred.get("value") is not None:
        return inferred["value"]

    bprop = prim.get_bprop() if hasattr(prim, "get_bprop") else bprop_getters.find(prim)
    function = implementation or vm_impl_registry.find(prim) or _built_in(prim)
    function = function or functools.partial(
        _lacks, name, "implementation", "a __call__, or a function in vm_impl_registry"
    )
    dtypes = inferred.get("dtype")
    if dtypes is None or isinstance(function, _core.Operator):
        forward = function
    else:
        types = _result_types(name, inferred.get("shape"), dtypes)
        bprop = bprop or functools.partial(_lacks, name, "gradient", "a bprop")

        def forward(*inputs: Any) -> Any:
            results = _run_opaque(prim, function, types, *inputs)
            return tuple(results) if _is_sequence(dtypes) else results[0]

    if bprop is None:
        return forward(*args)
    return _autodiff.with_pullback(forward, args, bprop, f"the bprop of {name}")
