"""The transforms for columns of any kind, as 1.8 joined them."""

from mindspore.dataset._checks import Check
from mindspore.dataset._rows import Array
from mindspore.dataset.transforms import c_transforms
from mindspore.dataset.transforms._compose import RandomOrder as RandomOrder
from mindspore.dataset.transforms.c_transforms import *  # noqa: F403

__getattr__ = c_transforms.__getattr__


class OneHot(c_transforms.OneHot):  # type: ignore[no-redef]
    """One-hot vectors. With `smoothing_rate` of the weight spread over all classes, in float64."""

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        super().__init__(num_classes)
        self.smoothing_rate = Check(self).number("smoothing_rate", smoothing_rate, 0, 1)

    def _apply_stack(self, stack: Array) -> Array:
        hot, rate = super()._apply_stack(stack), self.smoothing_rate
        return hot * (1 - rate) + rate / self.num_classes if rate else hot
