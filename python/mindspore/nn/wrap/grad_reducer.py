"""Adding up the gradients that the ranks found for their own batches."""

from collections.abc import Iterator, Sequence
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.sparse_tensor import RowTensor
from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import all_gather, all_reduce, joined, parted
from mindspore.communication._world import HCCL_WORLD_COMM_GROUP, world
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.parallel._auto_parallel_context import settings

_BUCKET_MEGABYTES = 8


def _bucket_bytes() -> float:
    rule = settings.get("comm_fusion").get("allreduce", {})
    return float(rule["config"] if rule.get("mode") == "size" else _BUCKET_MEGABYTES) * 2**20


def _buckets(gradients: dict[int, Tensor]) -> Iterator[list[int]]:
    """Their keys, from the last, since the backward pass finds them in about that order."""
    filling: dict[mstype.Type, list[int]] = {}
    size, limit = 0, _bucket_bytes()
    for key, gradient in reversed(gradients.items()):
        if gradient.nbytes >= limit:  # Alone, it need not be copied.
            yield [key]
            continue
        filling.setdefault(gradient.dtype, []).append(key)
        size += gradient.nbytes
        if size >= limit:
            yield from filling.values()
            filling, size = {}, 0
    yield from filling.values()


class DistributedGradReducer(Cell):
    """Sums each gradient over the group, and with `mean` divides it by `degree`.

    That is the group's size by default. It leaves those of `layerwise_parallel` parameters as they
    are, and joins the ranks' rows of a RowTensor.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        mean: bool | None = True,
        degree: int | None = None,
        fusion_type: int = 1,
        group: str = HCCL_WORLD_COMM_GROUP,
    ) -> None:
        super().__init__(auto_prefix=False)
        self._members = world.own_group(self.cls_name, group)
        self.degree = len(self._members) if degree is None else degree
        is_count = type(self.degree) is int and self.degree > 0
        Check(self.cls_name).that("degree", degree, is_count, "an int above 0")
        self.mean = settings.get("gradients_mean") if mean is None else mean
        self.allreduce_filter = tuple(not each.layerwise_parallel for each in parameters)

    def construct(self, grads: Sequence[Any]) -> tuple[Any, ...]:
        count = len(self.allreduce_filter)
        Check(self.cls_name).that("len(grads)", len(grads), len(grads) == count, str(count))
        results, dense = list(grads), {}
        for i in filter(self.allreduce_filter.__getitem__, range(count)):
            if isinstance(grads[i], RowTensor):
                results[i] = self._all_rows(grads[i])
            else:
                dense[i] = grads[i]
        for bucket in _buckets(dense) if len(self._members) > 1 else ([i] for i in dense):
            dtype = dense[bucket[0]].dtype
            wide = dtype if dtype is mstype.float64 else mstype.float32
            vector = joined(dense[i].astype(wide, copy=False) for i in bucket)
            sums = parted(all_reduce(vector, self._members), (dense[i].shape for i in bucket))
            for i, total in zip(bucket, sums, strict=True):
                results[i] = self._scaled(total).astype(dtype, copy=False)
        return tuple(results)

    def _scaled(self, total: Tensor) -> Any:
        return total / self.degree if self.mean else total

    def _all_rows(self, own: RowTensor) -> RowTensor:
        indices, values = (all_gather(x, self._members) for x in (own.indices, own.values))
        return RowTensor(indices, self._scaled(values), own.shape)
