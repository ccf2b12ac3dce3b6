"""What distributions and bijectors share."""

from typing import Any, ClassVar

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell


class Named(Cell):
    """Calling it with the name of one of its `_methods` calls that method."""

    _methods: ClassVar[str]

    def __init__(self, name: str) -> None:
        super().__init__()
        self._check = Check(self.cls_name)
        self.name = self._check.instance("name", name, str)

    def construct(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, self._check.choice("name", name, *self._methods.split()))(
            *args, **kwargs
        )

    def _floats(self, name: str, given: Any) -> Tensor:
        """A tensor of floats stays as it is, so a Parameter is read anew. The rest is float32."""
        if isinstance(given, bool | str):
            raise TypeError(self._check.message(name, given, "numbers"))
        is_ready = isinstance(given, Tensor) and given.dtype in mstype.float_type
        return given if is_ready else Tensor(given, mstype.float32)

    def _require(self, name: str, given: Tensor, holds: Tensor, expected: str) -> None:
        self._check.that(name, given, bool(holds.all()), expected)
