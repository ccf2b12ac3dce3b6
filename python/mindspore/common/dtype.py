"""The types of a tensor's elements, and of the other values in a program."""

import dataclasses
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
    "get_py_obj_dtype",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "intp",
    "issubclass_",
    "list_",
    "number",
    "pytype_to_dtype",
    "short",
    "single",
    "string",
    "tensor_type",
    "tuple_",
    "type_none",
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
int64 = intp = _BY_NAME["int64"]
uint8 = ubyte = _BY_NAME["uint8"]
uint16 = ushort = _BY_NAME["uint16"]
uint32 = uintc = _BY_NAME["uint32"]
uint64 = uintp = _BY_NAME["uint64"]
float16 = half = _BY_NAME["float16"]
bfloat16 = _BY_NAME["bfloat16"]
float32 = single = _BY_NAME["float32"]
float64 = double = _BY_NAME["float64"]
complex64 = _BY_NAME["complex64"]
complex128 = _BY_NAME["complex128"]

int_type = (int8, int16, int32, int64)
uint_type = (uint8, uint16, uint32, uint64)
float_type = (float16, bfloat16, float32, float64)
complex_type = (complex64, complex128)
number_type = int_type + uint_type + float_type + complex_type


class _Family(Type):
    """Several dtypes, for `issubclass_`. Where one dtype is needed, it stands for the widest."""

    def __init__(self, export: str, members: tuple[Type, ...]) -> None:
        self.widest = members[-1]
        super().__init__(self.widest.code, self.widest.name)
        self._export = export
        self.members = members

    def __reduce__(self) -> str:
        return self._export


int_ = _Family("int_", int_type)
uint = _Family("uint", uint_type)
float_ = _Family("float_", float_type)


@dataclasses.dataclass(frozen=True)
class Kind:
    """The type of a value that is not a tensor's element."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclasses.dataclass(frozen=True)
class TensorType:
    """The type of a tensor of one dtype, or of any."""

    element: Type | None = None

    def element_type(self) -> Type | None:
        return self.element

    def __str__(self) -> str:
        return "Tensor" if self.element is None else f"Tensor[{self.element}]"


tensor_type = TensorType
tensor = TensorType()
number, string, list_, tuple_ = map(Kind, ("Number", "String", "List", "Tuple"))
type_none, type_type, function = map(Kind, ("None", "TypeType", "Function"))
_KINDS: dict[type, Kind] = {str: string, list: list_, tuple: tuple_, type(None): type_none}


@functools.lru_cache(maxsize=64)  # NumPy takes microseconds to name a dtype.
def _from_numpy(dtype: np.dtype[Any]) -> Type | None:
    return _BY_NAME.get(dtype.name)


def _as_type(given: Any) -> Type | None:
    """The dtype for itself, its name, or a Python or NumPy type."""
    if isinstance(given, Type):
        return all_types[given.code]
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


def get_py_obj_dtype(obj: Any) -> Any:
    """The type of a value: a dtype for a number, a `tensor_type` for a tensor, and so on."""
    if isinstance(obj, _core.Tensor):
        return TensorType(obj.dtype)
    if isinstance(obj, Type | Kind | TensorType):
        return type_type
    kind = obj if isinstance(obj, type) else type(obj)
    if kind is not obj and callable(obj):
        return function
    found = [each for python, each in _KINDS.items() if issubclass(kind, python)]
    return found[0] if found else pytype_to_dtype(kind)


def issubclass_(type_: Any, dtype: Any) -> bool:
    """Whether `type_` is `dtype`, or is one of those that `float_`, `number` or `tensor` name."""
    if isinstance(type_, TensorType) and isinstance(dtype, TensorType):
        return dtype.element is None or issubclass_(type_.element, dtype.element)
    if dtype is number and isinstance(type_, Type):
        return True
    return type_ == dtype or (isinstance(dtype, _Family) and type_ in dtype.members)
