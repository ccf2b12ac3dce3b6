"""The tensor. Its arithmetic and comparisons are the engine's own type slots."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common import _numpy, _subscript
from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_type
from mindspore.common._format import format_elements
from mindspore.common._methods import pointwise, products, reductions, selection, shapes
from mindspore.common._methods.forwarded import Forwarded
from mindspore.common._operators import apply, as_tensor
from porcini import _core

# These would call the tensor's method of their name, whose arguments or result are not NumPy's.
_LEFT_TO_NUMPY = {
    *(np.sum, np.prod, np.mean, np.var, np.std, np.all, np.any, np.nonzero),
    *(np.max, np.min, np.amax, np.amin, np.ptp),
}
_DLPACK_HOST = 1, 0


class Tensor(Forwarded):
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
        const_arg: bool = False,
    ) -> None:
        dtype = None if dtype is None else mstype._checked("Tensor", dtype)
        if init is not None or shape is not None:
            if input_data is not None or init is None or shape is None or dtype is None:
                raise ValueError("Tensor: expected 'input_data', or 'init', 'shape' and 'dtype'.")
            if isinstance(init, Tensor) or not hasattr(init, "to_tensor"):
                raise TypeError(f"Tensor: 'init' is {init!r}; expected an Initializer.")
            input_data = init.to_tensor(shape, dtype)
        if not isinstance(input_data, Tensor):
            super().__init__(_numpy.copied(input_data, dtype))
        elif input_data._is_deferred and dtype in (None, input_data.dtype):
            super().__init__(input_data._recipe.deferred())
        else:
            super().__init__(apply("Cast", input_data, dtype or input_data.dtype))

    @staticmethod
    def _of(alias: _core.Tensor) -> "Tensor":
        tensor = Tensor.__new__(Tensor)
        _core.Tensor.__init__(tensor, alias)
        return tensor

    @property
    def _is_deferred(self) -> bool:
        """Whether its `_recipe` has yet to make its elements."""
        return self._recipe is not None and not self._is_traced

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> "Tensor":
        """Shares the array's memory, or copies it if it is strided, byte-swapped or read-only."""
        if not isinstance(array, np.ndarray):
            raise TypeError(
                f"from_numpy: 'array' is a {type(array).__name__}; expected an ndarray."
            )
        return Tensor._of(_numpy.shared(array))

    @staticmethod
    def from_dlpack(source: Any) -> "Tensor":
        """As `from_numpy`, for a DLPack capsule or a host array of any library that gives one."""
        return Tensor.from_numpy(_numpy.from_dlpack(source))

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

    ndimension = dim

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

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        """Lends its memory as `asnumpy` does, and so on the host."""
        raw = (self.copy() if copy else self)._lend()
        offer: Any = _core.offer_dlpack(raw, self.dtype.code, self.shape)
        return offer.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_HOST

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...], kwargs: Any
    ) -> Any:
        if function in _LEFT_TO_NUMPY and args:
            args = np.asarray(args[0]), *args[1:]
        return np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)

    def _number(self, wanted: str) -> Any:
        if self.shape not in ((), (1,)):
            raise ValueError(
                f"Tensor: the shape is {self.shape}; expected () or (1,) to convert it to {wanted}."
            )
        return self.asnumpy().item()

    def __bool__(self) -> bool:
        # A graph is to branch on the truth, and not on the number.
        return bool((self.astype(mstype.bool_, False) if self._is_traced else self)._number("bool"))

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
        """The tensor itself: an initializer runs by the time that the elements are read."""
        return self

    # What these ask for is so already, or changes no result.

    def to_tensor(
        self, slice_index: int | None = None, shape: Any = None, opt_shard_group: str | None = None
    ) -> "Tensor":
        require_type("to_tensor", int | None, "an int or None", slice_index=slice_index)
        is_whole = shape is None or tuple(shape) == self.shape
        require("to_tensor", is_whole, f"its own, {self.shape}", shape=shape)
        return self

    def set_const_arg(self, const_arg: bool = True) -> "Tensor":
        require_type("set_const_arg", bool, "a bool", const_arg=const_arg)
        return self

    def value(self) -> "Tensor":
        return self

    flush_from_cache = value

    # Arithmetic

    def __pos__(self) -> "Tensor":
        return self

    def __neg__(self) -> "Tensor":
        return apply("Neg", self)

    def __invert__(self) -> "Tensor":
        return apply("Invert", self)

    def __abs__(self) -> "Tensor":
        return apply("Abs", self)

    def __round__(self) -> "Tensor":
        return apply("Round", self)

    def __matmul__(self, other: Any) -> "Tensor":
        return products.matmul(self, as_tensor(other))

    def __rmatmul__(self, other: Any) -> "Tensor":
        return products.matmul(as_tensor(other), self)

    def copy(self) -> "Tensor":
        return apply("Identity", self)

    def select(self, condition: "Tensor", y: Any) -> "Tensor":
        """Its own element where `condition` is true, and that of `y` elsewhere."""
        return apply("Select", condition, self, y)

    abs = __abs__
    astype = to = pointwise.astype
    clip = pointwise.clip
    fill = pointwise.fill
    masked_fill = pointwise.masked_fill

    # Shapes

    @property
    def T(self) -> "Tensor":  # noqa: N802
        return self.transpose()

    broadcast_to = shapes.broadcast_to
    expand_as = shapes.expand_as
    expand_dims = shapes.expand_dims
    flatten = shapes.flatten
    ravel = shapes.ravel
    reshape = shapes.reshape
    resize = shapes.resize
    squeeze = shapes.squeeze
    swapaxes = shapes.swapaxes
    transpose = shapes.transpose
    view, permute, unsqueeze = shapes.reshape, shapes.transpose, shapes.expand_dims

    # Selection

    choose = selection.choose
    diagonal = selection.diagonal
    item = selection.item
    itemset = selection.itemset
    narrow = selection.narrow
    repeat = selection.repeat
    searchsorted = selection.searchsorted
    take = selection.take

    # Reductions

    all = reductions.all_
    any = reductions.any_
    argmax = reductions.argmax
    argmin = reductions.argmin
    cumsum = reductions.cumsum
    max = reductions.max_
    mean = reductions.mean
    min = reductions.min_
    ptp = reductions.ptp
    std = reductions.std
    sum = reductions.sum_
    trace = reductions.trace
    var = reductions.var


_core.adopt_surface(Tensor, mstype.all_types)
