"""Stopping at the first operator that makes a NaN or an infinity."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from porcini import _caller, _core

_FINITE, _INFINITE, _NAN = range(3)
_WORDS = {_INFINITE: "an infinity", _NAN: "a NaN"}
_INEXACT = (*mstype.float_type, *mstype.complex_type)


def _worst_in(value: Any) -> int:
    if isinstance(value, tuple | list):
        return max(map(_worst_in, value), default=_FINITE)
    if isinstance(value, float):
        return _NAN if math.isnan(value) else _INFINITE if math.isinf(value) else _FINITE
    if not isinstance(value, Tensor) or value.dtype not in _INEXACT:
        return _FINITE
    if apply("IsFinite", value).all():
        return _FINITE
    return _NAN if apply("IsNan", value).any() else _INFINITE


def _described(x: Tensor) -> str:
    described = f"{x.dtype} of shape {x.shape}"
    if x.dtype not in mstype.float_type or x.size == 0:
        return described
    return f"{described}, from {float(x.min()):.6g} to {float(x.max()):.6g}"


class _Check:
    """An operator has made only what is worse than all it was given. So a mask of -inf passes."""

    has_warned = False

    def __call__(self, name: str, line: str, given: list[Any], results: tuple[Tensor, ...]) -> None:
        found = _worst_in(results)
        if found != _FINITE and found > _worst_in(given):
            inputs = "".join(f"\n  {_described(x)}" for x in given if isinstance(x, Tensor))
            raise FloatingPointError(f"{line}: {name} made {_WORDS[found]}. It was given:{inputs}")
        if found == _NAN and not self.has_warned:
            self.has_warned = True
            _caller.warn(f"{name} was given a NaN that no operator made. Look at the data.")


# The engine does not keep it alive.
_check = _Check()


@contextlib.contextmanager
def check_nan() -> Iterator[None]:
    """Within it, the first operator that makes a NaN or an infinity raises `FloatingPointError`.

    It sees every thread, and gradients too. Graphs run operator by operator meanwhile.
    """
    if _core.is_watching():
        yield
        return
    _check.has_warned = False
    _core.start_watching(_check, _caller.calling_line)
    try:
        yield
    finally:
        _core.stop_watching()
