"""Operators that releases before 1.2 have, in terms of those that replaced them."""

from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.ops.operations._registered import BatchNorm
from mindspore.ops.primitive import Primitive

__all__ = ["ControlDepend", "FusedBatchNorm", "FusedBatchNormEx"]


class ControlDepend(Primitive):
    """Asks for `src` to happen before `dst`. Effects always happen in the program's order."""

    def __init__(self, depend_mode: int = 0) -> None:
        super().__init__("ControlDepend")
        self.add_prim_attr("depend_mode", depend_mode)

    def __call__(self, src: Any, dst: Any) -> Any:
        return src


class FusedBatchNorm(Primitive):
    """`BatchNorm` in training."""

    def __init__(
        self, mode: int = 0, epsilon: float = 1e-5, momentum: float = 0.1, data_format: str = "NCHW"
    ) -> None:
        super().__init__(type(self).__name__)
        self._normalize = BatchNorm(True, epsilon, momentum, data_format)
        self.attrs.update(self._normalize.attrs, mode=mode)

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self._normalize(*inputs)


class FusedBatchNormEx(FusedBatchNorm):
    """With a sixth result, which was work space and means nothing."""

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        results = super().__call__(*inputs)
        return *results, results[-1].fill(0)
