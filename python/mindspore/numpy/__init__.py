"""NumPy's functions on tensors. They run in both modes and have gradients.

Python's ints and floats become int32 and float32, and no result is wider than its operands.
"""

from mindspore.common import dtype as _dtype
from mindspore.numpy._operands import asarray as asarray
from mindspore.numpy._padding import pad as pad
from mindspore.numpy.array_creations import *
from mindspore.numpy.array_ops import *
from mindspore.numpy.dtypes import *
from mindspore.numpy.logic_ops import *
from mindspore.numpy.math_ops import *


def _is_public(name: str) -> bool:
    """The functions, dtypes and constants are; what their modules import for themselves is not."""
    value = globals()[name]
    home = getattr(value, "__module__", "")
    return name[0] != "_" and (
        isinstance(value, float) or home.startswith((__name__, _dtype.__name__))
    )


__all__ = [name for name in dir() if _is_public(name)]
