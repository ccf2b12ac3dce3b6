"""Reading a dataset from inside a graph."""

from collections.abc import Sequence
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common._checks import require, require_type
from mindspore.common._queues import next_batch
from mindspore.ops.primitive import PrimitiveWithInfer

__all__ = ["GetNext"]


class GetNext(PrimitiveWithInfer):
    """The next batch of the queue `shared_name`, with these dtypes and shapes.

    In a partitioned network it is the global batch, which every rank must read.
    """

    def __init__(
        self,
        types: Sequence[mstype.Type],
        shapes: Sequence[Sequence[int]],
        output_num: int,
        shared_name: str,
    ) -> None:
        super().__init__("GetNext")
        require_type(self.name, tuple | list, "a tuple or a list", types=types, shapes=shapes)
        are_alike = len(types) == len(shapes) == output_num
        require(self.name, are_alike, f"{output_num} of each", types=types, shapes=shapes)
        self.attrs.update(types=types, shapes=shapes, output_num=output_num)
        self.attrs.update(shared_name=shared_name, side_effect_io=True)

    def infer_shape(self) -> Any:
        return self.shapes

    def infer_dtype(self) -> Any:
        return self.types

    def __call__(self) -> Any:
        return next_batch(self.shared_name)
