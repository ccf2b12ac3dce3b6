"""Mixed precision: a cell computes in another dtype than its weights are stored in."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mindspore.common import _tree
from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from porcini import _core


def _cast_if_float(x: Tensor, dtype: mstype.Type) -> Tensor:
    return apply("Cast", x, dtype) if x.dtype is not dtype and x.dtype in mstype.float_type else x


def mixed_precision_cast(dst_type: mstype.Type, value: Any) -> Any:
    """`value` with its float tensors cast, down through tuples, lists and dicts."""
    return _tree.map_tensors(lambda x: _cast_if_float(x, dst_type), value)


class Precision(NamedTuple):
    """What a cell's float inputs are cast to, and what its operators read its state as."""

    inputs: mstype.Type
    state: mstype.Type
    # What its float results are cast to, if anything.
    outputs: mstype.Type | None = None

    def _on_entry(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            # A parameter is cast where it is read, so that it can still be written.
            return value if isinstance(value, Parameter) else _cast_if_float(value, self.inputs)
        return _tree.map_tensors(self._on_entry, value)

    def call(self, forward: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        args = tuple(map(self._on_entry, args))
        kwargs = {name: self._on_entry(value) for name, value in kwargs.items()}
        result = _core.with_precision(self.state.code, lambda: forward(*args, **kwargs))
        return result if self.outputs is None else mixed_precision_cast(self.outputs, result)
