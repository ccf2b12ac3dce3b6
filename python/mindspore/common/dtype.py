"""The types of a tensor's elements."""

import functools
import importlib
from typing import Any

import numpy as np

from porcini import _core

__all__ = [
    "Type",
    "bfloat16",
    "bool_",
    "byte",
    "complex64",
    "complex128",
    "double",
    "dtype_to_nptype",
    "dtype_to_pytype",
    "float16",
    "float32",
    "float64",
    "float_",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "intp",
    "pytype_to_dtype",
    "short",
    "single",
    "ubyte",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "ushort",
]


class Type:
    """A dtype. There is one object for each, so `is` and `==` both compare them."""

    def __init__(self, code: int, name: str) -> None:
        self.code = code
        self.name = name

    @functools.cached_property
    def numpy(self) -> np.dtype[Any]:
        """NumPy's dtype for it."""
        if self.name == "bfloat16":
            importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
        return np.dtype(self.name)

    def __str__(self) -> str:
        return self.name.capitalize().replace("Uint", "UInt").replace("Bfloat", "BFloat")

    def __repr__(self) -> str:
        return f"mindspore.{self.__reduce__()}"

    def __reduce__(self) -> str:
        return "bool_" if self.name == "bool" else self.name


_BY_NAME = {name: Type(code, name) for code, name in enumerate(_core.dtype_names())}
all_types = tuple(_BY_NAME.values())

bool_ = _BY_NAME["bool"]
int8 = byte = _BY_NAME["int8"]
int16 = short = _BY_NAME["int16"]
int32 = intc = _BY_NAME["int32"]
int64 = intp = int_ = _BY_NAME["int64"]
uint8 = ubyte = _BY_NAME["uint8"]
uint16 = ushort = _BY_NAME["uint16"]
uint32 = uintc = _BY_NAME["uint32"]
uint64 = uintp = uint = _BY_NAME["uint64"]
float16 = half = _BY_NAME["float16"]
bfloat16 = _BY_NAME["bfloat16"]
float32 = single = _BY_NAME["float32"]
float64 = double = float_ = _BY_NAME["float64"]
complex64 = _BY_NAME["complex64"]
complex128 = _BY_NAME["complex128"]

int_type = (int8, int16, int32, int64)
uint_type = (uint8, uint16, uint32, uint64)
float_type = (float16, bfloat16, float32, float64)
complex_type = (complex64, complex128)
number_type = int_type + uint_type + float_type + complex_type


@functools.lru_cache(maxsize=64)  # NumPy takes microseconds to name a dtype.
def _from_numpy(dtype: np.dtype[Any]) -> Type | None:
    return _BY_NAME.get(dtype.name)


def _as_type(given: Any) -> Type | None:
    """The dtype for itself, its name, or a Python or NumPy type."""
    if isinstance(given, Type):
        return given
    if isinstance(given, str):
        return _BY_NAME.get(given.lower().rstrip("_"))
    return _from_numpy(np.dtype(given)) if isinstance(given, type | np.dtype) else None


def _checked(subject: str, dtype: Any) -> Type:
    found = _as_type(dtype)
    if found is None:
        raise TypeError(f"{subject}: 'dtype' is {dtype!r}; expected one such as mindspore.float32.")
    return found


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype for a Python or NumPy type."""
    found = _as_type(obj)
    if found is None:
        raise NotImplementedError(f"pytype_to_dtype: {obj!r} has no dtype; expected a number type.")
    return found


def dtype_to_nptype(type_: Type) -> type:
    """NumPy's scalar type for a dtype."""
    return _checked("dtype_to_nptype", type_).numpy.type


def dtype_to_pytype(type_: Type) -> type:
    """`bool`, `int`, `float` or `complex`."""
    return type(np.zeros((), _checked("dtype_to_pytype", type_).numpy).item())
