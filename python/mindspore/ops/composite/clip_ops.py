"""Functions that bound values and norms."""

import functools
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_tensors, require_type
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops.composite._maps import hyper_map


def clip_by_value(x: Any, clip_value_min: Any = None, clip_value_max: Any = None) -> Any:
    """Bounds a tensor, or each in a sequence. Where the bounds cross, the lower one wins."""
    bounds = {"clip_value_min": clip_value_min, "clip_value_max": clip_value_max}
    if isinstance(x, tuple | list):
        return type(x)(clip_by_value(each, **bounds) for each in x)
    require_tensors("clip_by_value", x=x)
    bounded = clip_value_min is not None or clip_value_max is not None
    require("clip_by_value", bounded, "a bound", **bounds)
    y = x if clip_value_max is None else apply("Minimum", x, clip_value_max)
    y = y if clip_value_min is None else apply("Maximum", y, clip_value_min)
    require("clip_by_value", y.shape == x.shape, f"bounds that broadcast to {x.shape}", **bounds)
    return y


def _scaled(factor: Tensor, x: Tensor) -> Tensor:
    return (x * factor).astype(x.dtype, copy=False)


def clip_by_global_norm(x: Any, clip_norm: float = 1.0, use_norm: None = None) -> Any:
    """Scales the tensors alike, so that the norm of all their elements is at most `clip_norm`."""
    require_type("clip_by_global_norm", int | float, "a number", clip_norm=clip_norm)
    require("clip_by_global_norm", clip_norm > 0, "more than 0", clip_norm=clip_norm)
    require("clip_by_global_norm", use_norm is None, "None", use_norm=use_norm)
    tensors: list[Tensor] = []
    hyper_map(tensors.append, x)
    sums = [apply("Square", each.astype(mstype.float32, copy=False)).sum() for each in tensors]
    factor = clip_norm / apply("Maximum", apply("Sqrt", apply("AddN", sums)), clip_norm)
    return hyper_map(functools.partial(_scaled, factor), x)
