"""A class for each operator in the engine's registry. The build writes this module's stub."""

from typing import Any

from mindspore.ops.operations._random import RandomPrimitive
from mindspore.ops.primitive import RegisteredPrimitive
from porcini import _caller, _core

__all__: list[str] = []


def _define(name: str, base: type, **members: Any) -> type:
    kind = type(name, (base,), {"__module__": __name__, **members})
    globals()[name] = kind
    __all__.append(name)
    return kind


def _warn_and_init(self: RegisteredPrimitive, *args: Any, **kwargs: Any) -> None:
    message = f"{type(self).__name__} is deprecated; its new name is {self._definition.name}."
    _caller.warn(message, DeprecationWarning)
    RegisteredPrimitive.__init__(self, *args, **kwargs)


for _each in _core.definitions():
    if _each.name.isidentifier():  # The others serve Tensor's methods.
        _draws = any(each.name == "generator" for each in _each.inputs)
        _base = RandomPrimitive if _draws else RegisteredPrimitive
        _kind = _define(_each.name, _base, __doc__=_each.doc, _definition=_each)
        for _name in _each.deprecated_names:
            _define(_name, _kind, __doc__=f"The old name of {_each.name}.", __init__=_warn_and_init)
