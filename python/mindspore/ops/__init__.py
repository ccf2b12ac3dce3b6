"""The operators, as classes and as functions."""

import builtins

from mindspore.ops import (
    composite as composite,
    function as function,
    functional as functional,
    operations as operations,
)
from mindspore.ops.composite import *
from mindspore.ops.operations import *
from mindspore.ops.primitive import (
    Primitive as Primitive,
    PrimitiveWithCheck as PrimitiveWithCheck,
    PrimitiveWithInfer as PrimitiveWithInfer,
    constexpr as constexpr,
    prim_attr_register as prim_attr_register,
)
from mindspore.ops.vm_impl_registry import (
    get_vm_impl_fn as get_vm_impl_fn,
    vm_impl_registry as vm_impl_registry,
)

# isort: split
# Last, since `identity` is the name of a class too, and here it is the function.
from mindspore.ops.functional import *  # type: ignore[assignment]

# In 1.7, `from mindspore.ops import *` leaves `max`, `range` and the other builtins alone.
__all__ = [name for name in dir() if not name.startswith("_") and not hasattr(builtins, name)]
