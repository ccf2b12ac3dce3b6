"""What the layers share."""

from typing import Any, ClassVar

from mindspore.common.initializer import initializer
from mindspore.common.parameter import Parameter
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell

# One for each axis, or one for them all.
Extents = int | tuple[int, ...]


class Layer(Cell):
    """A cell that checks its settings, and shows those named in `_shown`."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        super().__init__()
        self._check = Check(self.cls_name)

    def extend_repr(self) -> str:
        return ", ".join(f"{name}={getattr(self, name)}" for name in self._shown)


def parameter(name: str, init: Any, *shape: int, trained: bool = True) -> Parameter:
    return Parameter(initializer(init, shape), name, requires_grad=trained)
