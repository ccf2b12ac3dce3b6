"""Statistics and special functions as cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops import operations as P  # noqa: N812

__all__ = ["DiGamma", "IGamma", "LBeta", "LGamma", "Moments", "Range", "ReduceLogSumExp"]


class Range(Layer):
    """The numbers from `start` up to `limit`, or with no limit those from 0 up to `start`."""

    def __init__(self, start: float, limit: float | None = None, delta: float = 1) -> None:
        super().__init__()
        self._check.that("delta", delta, delta != 0, "a step other than 0")
        numbers = np.arange(start, limit, delta)
        dtype = mstype.float32 if numbers.dtype.kind == "f" else mstype.int32
        self.result_tensor = Tensor(numbers, dtype)

    def construct(self) -> Tensor:
        return self.result_tensor.copy()


class ReduceLogSumExp(Layer):
    """log(sum(exp(x))) over `axis`, without overflow."""

    _shown = ("axis",)

    def __init__(self, axis: int | Sequence[int], keep_dims: bool = False) -> None:
        super().__init__()
        self.axis = axis
        self.max, self.sum = P.ReduceMax(True), P.ReduceSum(keep_dims)

    def construct(self, x: Tensor) -> Any:
        peak = F.stop_gradient(self.max(x, self.axis))
        shift = F.select(F.isfinite(peak), peak, 0.0)
        total = self.sum(F.exp(x - shift), self.axis)
        return F.log(total) + shift.reshape(total.shape)


class Moments(Layer):
    """The mean and the variance over `axis`; by default over all."""

    _shown = ("axis", "keep_dims")

    def __init__(
        self, axis: int | tuple[int, ...] | None = None, keep_dims: bool | None = None
    ) -> None:
        super().__init__()
        self.axis = () if axis is None else axis
        self.keep_dims = keep_dims is not None and self._check.flag("keep_dims", keep_dims)

    def construct(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if x.dtype not in mstype.float_type:
            raise TypeError(self._check.message("x.dtype", x.dtype, "floats"))
        wide = x if x.dtype is mstype.float64 else x.astype(mstype.float32, copy=False)
        mean = wide.mean(self.axis, keep_dims=True)
        variance = F.square(wide - mean).mean(self.axis, keep_dims=self.keep_dims)
        return mean.reshape(variance.shape).astype(x.dtype), variance.astype(x.dtype)


class LGamma(Layer):
    """The logarithm of the magnitude of the gamma function."""

    def construct(self, x: Tensor) -> Any:
        return P.Lgamma()(x)


class DiGamma(Layer):
    """The derivative of LGamma."""

    def construct(self, x: Tensor) -> Any:
        return P.Digamma()(x)


class IGamma(Layer):
    """The lower incomplete gamma function of `a` up to `x`, divided by the complete one."""

    def construct(self, a: Tensor, x: Tensor) -> Any:
        return P.Igamma()(a, x)


class LBeta(Layer):
    """The logarithm of the beta function."""

    def construct(self, x: Tensor, y: Tensor) -> Any:
        # Large terms cancel, so they are summed in float64.
        a, b, lgamma = x.astype(mstype.float64), y.astype(mstype.float64), P.Lgamma()
        return (lgamma(a) + lgamma(b) - lgamma(a + b)).astype(x.dtype)
