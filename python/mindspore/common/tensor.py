"""The tensor. Its arithmetic and comparisons are the engine's own type slots."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common import _numpy, _subscript
from mindspore.common import dtype as mstype
from mindspore.common._format import format_elements
from mindspore.common._operators import apply
from porcini import _core

_Axes = int | Sequence[int] | None


def _axes(axis: _Axes) -> int | Sequence[int]:
    return () if axis is None else axis


def _one_sequence(entries: tuple[Any, ...]) -> Sequence[int]:
    """For methods that take `f(2, 3)` and `f((2, 3))` alike."""
    return entries[0] if len(entries) == 1 and isinstance(entries[0], tuple | list) else entries


class Tensor(_core.Tensor):
    """An array of one dtype, on whichever device last used it.

    It copies `input_data`. Python floats become float32 and ints int64; NumPy data keeps its dtype.
    Without data, the initializer `init` fills a new tensor of the given `shape` and `dtype`.
    """

    __array_priority__ = 100  # So that `array + tensor` is left to the tensor.
    has_init = False
    # The tensor and subscript that this one was read from, which its item assignments reach too.
    _source: tuple["Tensor", tuple[Any, ...]] | None = None

    def __init__(
        self,
        input_data: Any = None,
        dtype: Any = None,
        shape: Sequence[int] | None = None,
        init: Any = None,
        internal: bool = False,
    ) -> None:
        dtype = None if dtype is None else mstype._checked("Tensor", dtype)
        if init is not None or shape is not None:
            if input_data is not None or init is None or shape is None or dtype is None:
                raise ValueError("Tensor: expected 'input_data', or 'init', 'shape' and 'dtype'.")
            if not hasattr(init, "to_tensor"):
                raise TypeError(f"Tensor: 'init' is {init!r}; expected an Initializer.")
            input_data = init.to_tensor(shape, dtype)
        if isinstance(input_data, Tensor):
            super().__init__(apply("Cast", input_data, dtype or input_data.dtype))
        else:
            super().__init__(_numpy.copied(input_data, dtype))

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> "Tensor":
        """Shares the array's memory, or copies it if it is strided, byte-swapped or read-only."""
        if not isinstance(array, np.ndarray):
            raise TypeError(
                f"from_numpy: 'array' is a {type(array).__name__}; expected an ndarray."
            )
        tensor = Tensor.__new__(Tensor)
        _core.Tensor.__init__(tensor, _numpy.shared(array))
        return tensor

    @staticmethod
    def _as_operand(other: Any) -> Any:
        """What the arithmetic slots use for an operand that is not a tensor, an int or a float."""
        if isinstance(other, np.ndarray | list | tuple):
            return Tensor(other)
        return other if isinstance(other, np.generic | complex) else NotImplemented

    # Its type

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def dim(self) -> int:
        return self.ndim

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.numpy.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as `asnumpy()` has them."""
        return tuple(math.prod(self.shape[i + 1 :]) * self.itemsize for i in range(self.ndim))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("Tensor: a tensor of rank 0 has no length.")
        return self.shape[0]

    # Its elements, in Python

    def asnumpy(self) -> NDArray[Any]:
        """A row-major array that shares the tensor's memory."""
        return _numpy.view(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.asnumpy().astype(dtype or self.dtype.numpy, copy=bool(copy))

    def _number(self, wanted: str) -> Any:
        if self.shape not in ((), (1,)):
            raise ValueError(
                f"Tensor: the shape is {self.shape}; expected () or (1,) to convert it to {wanted}."
            )
        return self.asnumpy().item()

    def __bool__(self) -> bool:
        return bool(self._number("bool"))

    def __int__(self) -> int:
        return int(self._number("int"))

    def __float__(self) -> float:
        return float(self._number("float"))

    def __index__(self) -> int:
        if self.dtype not in mstype.int_type + mstype.uint_type or self.size != 1:
            raise TypeError(f"Tensor: {self.dtype}{self.shape} is no index; expected one integer.")
        return int(self.asnumpy().item())

    def __str__(self) -> str:
        return str(self.asnumpy())

    def __format__(self, spec: str) -> str:
        return format(self._number("a formatted number"), spec) if spec else str(self)

    def __repr__(self) -> str:
        elements = format_elements(self.asnumpy())
        return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value={elements})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Tensor, (self.asnumpy(),)

    # Subscripts

    def __getitem__(self, index: Any) -> "Tensor":
        entries = _subscript.entries_of(index)
        part = _subscript.read(self, entries)
        if _subscript.is_basic(entries):
            part._source = self, entries
        return part

    def __setitem__(self, index: Any, value: Any) -> None:
        _subscript.write_through(self, _subscript.entries_of(index), value)

    def __iter__(self) -> Iterator["Tensor"]:
        return map(self.__getitem__, range(len(self)))

    # New contents for the same tensor

    def assign_value(self, value: "Tensor") -> "Tensor":
        """Takes the dtype, shape and elements of `value`."""
        self._rebind(Tensor(value))
        self._source = None
        return self

    def set_dtype(self, dtype: mstype.Type) -> mstype.Type:
        """Casts the tensor itself."""
        return self.assign_value(self.astype(dtype)).dtype

    def init_data(self, *args: Any, **kwargs: Any) -> "Tensor":
        """The tensor itself: an initializer has always run already."""
        return self

    # Pointwise

    def __pos__(self) -> "Tensor":
        return self

    def __neg__(self) -> "Tensor":
        return apply("Neg", self)

    def __invert__(self) -> "Tensor":
        return apply("Invert", self)

    def abs(self) -> "Tensor":
        return apply("Abs", self)

    __abs__ = abs

    def astype(self, dtype: Any, copy: bool = True) -> "Tensor":
        dtype = mstype._checked("astype", dtype)
        return apply("Cast", self, dtype) if copy or dtype is not self.dtype else self

    def copy(self) -> "Tensor":
        return apply("Identity", self)

    def fill(self, value: Any) -> "Tensor":
        """A new tensor of this one's type."""
        return apply("Fill", self.dtype, self.shape, value)

    def clip(self, xmin: Any, xmax: Any, dtype: Any = None) -> "Tensor":
        """Either bound may be None."""
        if xmin is None and xmax is None:
            raise ValueError("clip: 'xmin' and 'xmax' are None; expected a bound.")
        x = self if xmin is None else apply("Maximum", self, xmin)
        x = x if xmax is None else apply("Minimum", x, xmax)
        return x.astype(dtype or x.dtype, copy=False)

    # Shapes

    def reshape(self, *shape: Any) -> "Tensor":
        return apply("Reshape", self, _one_sequence(shape))

    view = reshape

    def ravel(self) -> "Tensor":
        return self.reshape(self.size)

    def flatten(self, order: str = "C") -> "Tensor":
        if order not in ("C", "F"):
            raise ValueError(f"flatten: 'order' is {order!r}; expected 'C' or 'F'.")
        return (self if order == "C" else self.T).ravel()

    def squeeze(self, axis: _Axes = None) -> "Tensor":
        return apply("Squeeze", self, axis=tuple(axis) if isinstance(axis, list) else _axes(axis))

    def expand_dims(self, axis: int) -> "Tensor":
        return apply("ExpandDims", self, axis)

    def expand_as(self, x: "Tensor") -> "Tensor":
        if not isinstance(x, Tensor):
            raise TypeError(f"expand_as: 'x' is of type {type(x).__name__}; expected a Tensor.")
        return apply("BroadcastTo", self, shape=x.shape)

    def transpose(self, *axes: Any) -> "Tensor":
        """With no axes, it reverses them."""
        reverses = not axes or axes[0] is None
        return apply(
            "Transpose", self, list(range(self.ndim))[::-1] if reverses else _one_sequence(axes)
        )

    @property
    def T(self) -> "Tensor":  # noqa: N802
        return self.transpose()

    def swapaxes(self, axis1: int, axis2: int) -> "Tensor":
        order = list(range(self.ndim))
        if not (-self.ndim <= axis1 < self.ndim and -self.ndim <= axis2 < self.ndim):
            raise ValueError(
                f"swapaxes: the axes are {axis1, axis2}; expected those of {self.shape}."
            )
        order[axis1], order[axis2] = order[axis2], order[axis1]
        return self.transpose(order)

    # Reductions

    def sum(self, axis: _Axes = None, dtype: Any = None, keepdims: bool = False) -> "Tensor":
        """Bools are counted in int32."""
        x = self.astype(
            dtype or (mstype.int32 if self.dtype is mstype.bool_ else self.dtype), False
        )
        return apply("ReduceSum", x, _axes(axis), keep_dims=keepdims)

    def mean(self, axis: _Axes = (), keep_dims: bool = False) -> "Tensor":
        return apply("ReduceMean", self, _axes(axis), keep_dims=keep_dims)

    def max(self, axis: _Axes = None, keepdims: bool = False) -> "Tensor":
        return apply("ReduceMax", self, _axes(axis), keep_dims=keepdims)

    def min(self, axis: _Axes = None, keepdims: bool = False) -> "Tensor":
        return apply("ReduceMin", self, _axes(axis), keep_dims=keepdims)

    def all(self, axis: _Axes = (), keep_dims: bool = False) -> "Tensor":
        return apply("ReduceAll", self.astype(bool, False), _axes(axis), keep_dims=keep_dims)

    def any(self, axis: _Axes = (), keep_dims: bool = False) -> "Tensor":
        return apply("ReduceAny", self.astype(bool, False), _axes(axis), keep_dims=keep_dims)

    def argmax(self, axis: int | None = None) -> "Tensor":
        return apply("Argmax", self.ravel() if axis is None else self, axis=axis or 0)

    def argmin(self, axis: int | None = None) -> "Tensor":
        return apply("Argmin", self.ravel() if axis is None else self, axis=axis or 0)


_core.adopt_surface(Tensor, mstype.all_types)
