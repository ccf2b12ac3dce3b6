"""The operations on functions and tuples, where MindSpore keeps them."""

import functools
from collections.abc import Sequence
from typing import Any

from mindspore.ops.composite._gradients import GradOperation as GradOperation
from mindspore.ops.composite._maps import HyperMap as HyperMap
from mindspore.ops.composite._maps import Map as Map
from mindspore.ops.composite._maps import MultitypeFuncGraph as MultitypeFuncGraph


def add_flags(fn: Any = None, **flags: bool) -> Any:
    """A decorator that notes hints for MindSpore's compiler. They have no effect here."""
    if fn is None:
        return functools.partial(add_flags, **flags)
    fn._mindspore_flags = getattr(fn, "_mindspore_flags", {}) | flags
    return fn


core = functools.partial(add_flags, core=True)


def tail(sequence: Sequence[Any]) -> Sequence[Any]:
    """All but the first item."""
    return sequence[1:]


def zip_operation(*sequences: Sequence[Any]) -> tuple[tuple[Any, ...], ...]:
    """`zip`, as a tuple."""
    return tuple(zip(*sequences, strict=False))
