"""Operators made of a Python function of NumPy arrays."""

from collections.abc import Callable, Sequence
from typing import Any

from mindspore.common import _checks, _tree
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import PrimitiveWithInfer

__all__ = ["Custom", "PyFunc"]

_Function = Callable[..., Any]


def _on_arrays(function: _Function, inputs: Sequence[Any]) -> Any:
    """The function gets copies, so that what it writes to them is not seen in either mode."""
    return function(*_tree.map_tensors(lambda x: x.copy().asnumpy(), inputs))


class Custom(PrimitiveWithInfer):
    """Runs `func` on the host. Only the `func_type` "pyfunc" is implemented.

    `out_shape` and `out_dtype` are the result's, tuples of the results', or functions that give
    those from the inputs'. `bprop(*inputs, out, dout)` is the gradient, on tensors.
    """

    def __init__(
        self,
        func: _Function,
        out_shape: Any = None,
        out_dtype: Any = None,
        func_type: str = "hybrid",
        bprop: _Function | None = None,
        reg_info: Any = None,
    ) -> None:
        super().__init__("Custom")
        if func_type != "pyfunc":
            raise NotImplementedError(
                f"Custom: 'func_type' is {func_type!r}; expected 'pyfunc', since kernels for "
                "MindSpore's compilers are not implemented."
            )
        _checks.require_type(self.name, Callable, "a function", func=func)
        if out_shape is None or out_dtype is None:
            raise TypeError("Custom: 'out_shape' or 'out_dtype' is None; expected both.")
        self.func, self.out_shape, self.out_dtype, self.bprop = func, out_shape, out_dtype, bprop
        self.attrs.update(func_type=func_type, side_effect_io=True)

    def infer_shape(self, *args: Any) -> Any:
        return self.out_shape(*args) if callable(self.out_shape) else self.out_shape

    def infer_dtype(self, *args: Any) -> Any:
        is_rule = callable(self.out_dtype) and not isinstance(self.out_dtype, type)
        return self.out_dtype(*args) if is_rule else self.out_dtype

    def get_bprop(self) -> _Function | None:
        return self.bprop

    def __call__(self, *inputs: Any) -> Any:
        return _on_arrays(self.func, inputs)


class PyFunc(PrimitiveWithInfer):
    """Runs `fn` on the host, from a tuple of tensors to a tuple of tensors.

    If it is `stateful`, a graph calls it even when nothing reads the results.
    """

    def __init__(
        self,
        fn: _Function,
        in_types: Sequence[mstype.Type],
        in_shapes: Sequence[Sequence[int]],
        out_types: Sequence[mstype.Type],
        out_shapes: Sequence[Sequence[int]],
        stateful: bool = True,
    ) -> None:
        super().__init__("PyFunc")
        _checks.require_type(self.name, Callable, "a function", fn=fn)
        lists = {"in_types": in_types, "in_shapes": in_shapes}
        for given in lists, {"out_types": out_types, "out_shapes": out_shapes}:
            _checks.require_type(self.name, tuple | list, "a tuple or list", **given)
            lengths = set(map(len, given.values()))
            _checks.require(self.name, len(lengths) == 1, "as many of each", **given)
            self.attrs.update(given)
        self.attrs.update(fn=fn, side_effect_io=stateful)

    def infer_shape(self, *args: Any) -> Any:
        given, expected = (list(map(tuple, shapes)) for shapes in (args[0], self.in_shapes))
        if given != expected:
            raise ValueError(f"PyFunc: the inputs have shapes {given}; expected {expected}.")
        return self.out_shapes

    def infer_dtype(self, *args: Any) -> Any:
        if len(args) != 1 or not isinstance(args[0], tuple):
            raise TypeError("PyFunc: expected one argument, a tuple of Tensors.")
        return self.out_types

    def __call__(self, inputs: Sequence[Tensor]) -> Any:
        return _on_arrays(self.fn, inputs)
