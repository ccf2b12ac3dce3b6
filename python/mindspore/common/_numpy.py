"""Between NumPy's arrays and the engine's tensors."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore.common import dtype as mstype
from porcini import _core

_ACCEPTED = (np.ndarray, np.generic, list, tuple, range, bool, int, float, complex)


def _dtype_of(array: NDArray[Any], data: Any) -> mstype.Type:
    found = mstype._as_type(array.dtype)
    if found is None:
        given = f"has dtype {array.dtype}" if data is array else f"is {reprlib.repr(data)}"
        raise TypeError(
            f"Tensor: 'input_data' {given}; expected bools or numbers of 64 bits at most."
        )
    return found


def view(tensor: _core.Tensor) -> NDArray[Any]:
    """An array that shares the tensor's memory."""
    array: NDArray[Any] = tensor._lend().view(tensor.dtype.numpy).reshape(tensor.shape)
    if tensor._is_traced:
        array.flags.writeable = False  # A graph would not see the write.
    return array


def copied(data: Any, dtype: mstype.Type | None) -> _core.Tensor:
    """A tensor with a copy of an array, a number, or nested sequences of numbers."""
    if not isinstance(data, _ACCEPTED):
        raise TypeError(
            f"Tensor: 'input_data' is of type {type(data).__name__}; expected a Tensor, a NumPy "
            "array, a number, or a list or tuple of them."
        )
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise TypeError("Tensor: 'input_data' is ragged; expected rows of one length.") from error
    natural = _dtype_of(array, data)
    if natural is mstype.float64 and not isinstance(data, np.ndarray | np.generic):
        natural = mstype.float32
    tensor = _core.Tensor((dtype or natural).code, array.shape)
    np.copyto(view(tensor), array, casting="unsafe")
    return tensor


def shared(array: NDArray[Any]) -> _core.Tensor:
    """A tensor in the array's own memory, or in a copy if the engine cannot use that as it is."""
    if not (array.flags.carray and array.dtype.isnative):
        return copied(array, None)
    raw = np.asarray(array).reshape(-1).view(np.uint8)
    return _core.Tensor(_dtype_of(array, array).code, array.shape, raw)


def from_dlpack(source: Any) -> NDArray[Any]:
    """Unlike NumPy's function, it takes bfloat16 and capsules, and gives a writable array."""
    try:
        capsule = _capsule_of(source) if hasattr(source, "__dlpack__") else source
    except BufferError as error:
        raise TypeError(f"from_dlpack: the array's library refuses: {error}") from None
    accepted: tuple[Any, Any] = _core.accept_dlpack(capsule)
    dtype, raw = accepted
    return np.asarray(raw.view(dtype.numpy)[..., 0])


def _capsule_of(source: Any) -> Any:
    try:
        return source.__dlpack__(max_version=(1, 0))
    except TypeError:  # Its library is older than that argument.
        return source.__dlpack__()
