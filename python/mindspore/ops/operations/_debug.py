"""Operators that show or check what a network computes."""

from collections.abc import Sequence
from typing import Any

from mindspore.common import _checks, _float_status, _summaries, _tracing
from mindspore.common import dtype as mstype
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import Primitive

__all__ = [
    "Assert",
    "HistogramSummary",
    "ImageSummary",
    "NPUAllocFloatStatus",
    "NPUClearFloatStatus",
    "NPUGetFloatStatus",
    "Print",
    "ScalarSummary",
    "TensorSummary",
]

_STATUS_SHAPE = (8,)


class _Named(Primitive):
    def __init__(self) -> None:
        super().__init__(type(self).__name__)


def _print_lines(*values: Any) -> None:
    for x in values:
        text = Tensor.__repr__(x).replace("value= ", "value=") if isinstance(x, Tensor) else x
        print(text)
    print(flush=True)


class Print(_Named):
    """Prints each argument on a line of its own, and then an empty line."""

    def __call__(self, *args: Any) -> None:
        _tracing.on_each_call(_print_lines, *args)


class Assert(Primitive):
    """Raises unless `condition` is true, and shows the first `summarize` elements of each input."""

    def __init__(self, summarize: int = 3) -> None:
        super().__init__("Assert")
        _checks.require_type(self.name, int, "an int", summarize=summarize)
        self.attrs["summarize"] = summarize

    def __call__(self, condition: Tensor | bool, inputs: Sequence[Tensor]) -> None:
        if not condition:
            shown = [x.asnumpy().ravel()[: self.summarize].tolist() for x in inputs]
            raise RuntimeError(f"Assert: the condition is false. The inputs start {shown}.")


class _Summary(_Named):
    _kind: str

    def __call__(self, name: str, value: Tensor) -> None:
        _summaries.check(self.name, self._kind, name, value)
        _tracing.on_each_call(_summaries.offer, self._kind, name, value)


class ScalarSummary(_Summary):
    """Gives one number to the open `SummaryRecord`s, under the tag `name`."""

    _kind = "scalar"


class ImageSummary(_Summary):
    """Gives images of shape (N, C, H, W) to the open `SummaryRecord`s, under the tag `name`."""

    _kind = "image"


class TensorSummary(_Summary):
    """Gives a whole tensor to the open `SummaryRecord`s, under the tag `name`."""

    _kind = "tensor"


class HistogramSummary(_Summary):
    """Gives the spread of a tensor to the open `SummaryRecord`s, under the tag `name`."""

    _kind = "histogram"


class NPUAllocFloatStatus(_Named):
    """Eight zeros, to be used as a status."""

    def __call__(self) -> Tensor:
        return apply("Zeros", _STATUS_SHAPE, mstype.float32)


class _OfStatus(_Named):
    def _zeros(self, x: Tensor) -> Tensor:
        _checks.require_dtype(self.name, mstype.float_type, "a float dtype", x=x)
        _checks.require(self.name, x.shape == _STATUS_SHAPE, f"shape {_STATUS_SHAPE}", x=x)
        return x.fill(0)


class NPUClearFloatStatus(_OfStatus):
    """Starts the span that `NPUGetFloatStatus` reports on. Returns zeros."""

    def __call__(self, x: Tensor) -> Tensor:
        zeros = self._zeros(x)
        _float_status.clear(x)
        return zeros


class NPUGetFloatStatus(_OfStatus):
    """Writes ones into `x` if an infinity or a NaN has come up since it was cleared, else zeros.

    It looks at the gradients that were computed in between, and at what `x` was made to `Depend`
    on. Returns zeros.
    """

    def __call__(self, x: Tensor) -> Tensor:
        zeros = self._zeros(x)
        is_clean = Tensor(True)
        for each in _float_status.take_watched(x):
            if each.dtype in mstype.float_type:
                is_clean = apply("LogicalAnd", is_clean, apply("IsFinite", each).all())
        apply("Assign", x, apply("LogicalNot", is_clean).astype(x.dtype))
        return zeros
