"""Methods that treat each element alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import require
from mindspore.common._operators import apply, as_tensor

if TYPE_CHECKING:
    from mindspore.common.tensor import Tensor


def astype(x: Tensor, dtype: Any, copy: bool = True) -> Tensor:
    """`dtype` may also be a name, or a Python or NumPy type."""
    dtype = mstype._checked("astype", dtype)
    return apply("Cast", x, dtype) if copy or dtype is not x.dtype else x


def inexact(x: Tensor) -> Tensor:
    """Bools and integers become float32."""
    return x if x.dtype in mstype.float_type + mstype.complex_type else x.astype(mstype.float32)


def fill(x: Tensor, value: Any) -> Tensor:
    """A new tensor of this one's type. In a float dtype, None stands for NaN."""
    if value is None and x.dtype in mstype.float_type:
        value = float("nan")
    return apply("Fill", x.dtype, x.shape, value)


def masked_fill(input_x: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`value` where `mask` is true, and the tensor's own element elsewhere."""
    return apply("MaskedFill", input_x, mask, value)


def clip(x: Tensor, xmin: Any, xmax: Any, dtype: Any = None) -> Tensor:
    """Either bound may be None."""
    require("clip", xmin is not None or xmax is not None, "a bound", xmin=xmin, xmax=xmax)
    for name, bound in ("Maximum", xmin), ("Minimum", xmax):
        if bound is not None:
            x = apply(name, x, bound if isinstance(bound, int | float) else as_tensor(bound))
    return x.astype(dtype or x.dtype, copy=False)
