"""Tables of vectors, looked up by index."""

import math
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter
from mindspore.nn.layer.basic import ClipByNorm
from mindspore.ops import functional as F  # noqa: N812
from mindspore.ops import operations as P  # noqa: N812
from mindspore.parallel._auto_parallel_context import is_partitioned
from mindspore.parallel._utils import _get_stage_device_num

__all__ = ["Embedding", "EmbeddingLookup", "MultiFieldEmbeddingLookup"]


class Embedding(Layer):
    """Gives a trained vector for each index. The one at `padding_idx` starts as zeros.

    `use_one_hot` and `dtype` choose a method in MindSpore, and change nothing here.
    """

    _shown = ("vocab_size", "embedding_size", "padding_idx")

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: mstype.Type = mstype.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        check = self._check
        self.vocab_size = check.count("vocab_size", vocab_size)
        self.embedding_size = check.count("embedding_size", embedding_size)
        self.use_one_hot = check.flag("use_one_hot", use_one_hot)
        self.dtype = check.instance("dtype", dtype, mstype.Type)
        self.padding_idx = padding_idx
        self.embedding_table = parameter(
            "embedding_table", embedding_table, vocab_size, embedding_size
        )
        if padding_idx is not None:
            inside = 0 <= check.integer("padding_idx", padding_idx) < vocab_size
            check.that("padding_idx", padding_idx, inside, f"from 0 to {vocab_size - 1}")
            self.embedding_table[padding_idx] = 0
        self.gather = P.Gather()

    def construct(self, ids: Tensor) -> Any:
        return self.gather(self.embedding_table, ids, 0)


class EmbeddingLookup(Layer):
    """Gives a trained vector for each index, scaled down to a norm of `max_norm` at most.

    In a partitioned network, `slice_mode` cuts the table over all ranks; by fields is by rows. The
    table and its gradient are dense and on the network's device, whatever the other settings.
    """

    BATCH_SLICE = "batch_slice"
    FIELD_SLICE = "field_slice"
    TABLE_ROW_SLICE = "table_row_slice"
    TABLE_COLUMN_SLICE = "table_column_slice"

    _shown = ("vocab_size", "embedding_size", "max_norm")

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        param_init: Any = "normal",
        target: str = "CPU",
        slice_mode: str = BATCH_SLICE,
        manual_shapes: Any = None,
        max_norm: float | None = None,
        sparse: bool = True,
        vocab_cache_size: int = 0,
    ) -> None:
        super().__init__()
        check = self._check
        self.vocab_size = check.count("vocab_size", vocab_size)
        self.embedding_size = check.count("embedding_size", embedding_size)
        self.target = check.choice("target", target, "CPU", "DEVICE")
        self.sparse = check.flag("sparse", sparse)
        self.max_norm = None if max_norm is None else check.positive("max_norm", max_norm)
        self.embedding_table = parameter("embedding_table", param_init, vocab_size, embedding_size)
        self.gatherv2 = self.embeddinglookup = P.Gather()
        self.clip_by_norm = ClipByNorm(-1)
        self._table_pieces = None
        if is_partitioned() and slice_mode != self.BATCH_SLICE:
            ranks = _get_stage_device_num()
            by_rows = dict.fromkeys((self.FIELD_SLICE, self.TABLE_ROW_SLICE), (ranks, 1))
            pieces = {**by_rows, self.TABLE_COLUMN_SLICE: (1, ranks)}
            self._table_pieces = pieces[check.choice("slice_mode", slice_mode, *pieces)]

    def construct(self, indices: Tensor) -> Any:
        if self._table_pieces is not None:
            self.gatherv2.shard((self._table_pieces, (1,) * indices.ndim))
        vectors = self.gatherv2(self.embedding_table, indices, 0)
        return vectors if self.max_norm is None else self.clip_by_norm(vectors, self.max_norm)


class MultiFieldEmbeddingLookup(EmbeddingLookup):
    """Weights the vectors of each sample's indices, and merges those of each of its fields.

    "MEAN" divides by the sum of the weights' magnitudes, and "MAX" skips a weight of 0.
    """

    OPERATOR_SUM = "SUM"
    OPERATOR_MEAN = "MEAN"
    OPERATOR_MAX = "MAX"

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        field_size: int,
        param_init: Any = "normal",
        target: str = "CPU",
        slice_mode: str = "batch_slice",
        feature_num_list: Any = None,
        max_norm: float | None = None,
        sparse: bool = True,
        operator: str = OPERATOR_SUM,
    ) -> None:
        super().__init__(
            vocab_size,
            embedding_size,
            param_init,
            target,
            slice_mode,
            feature_num_list,
            max_norm,
            sparse,
        )
        self.field_size = self._check.count("field_size", field_size)
        self.operator = self._check.choice("operator", operator, "SUM", "MEAN", "MAX")
        self.count_op, self.div_no_nan = P.UnsortedSegmentSum(), P.DivNoNan()
        self.merge_op = P.UnsortedSegmentMax() if operator == "MAX" else P.UnsortedSegmentSum()

    def construct(self, input_indices: Tensor, input_values: Tensor, field_ids: Tensor) -> Any:  # type: ignore[override]
        self._check.rank("input_indices", input_indices, 2)
        for name, given in ("input_values", input_values), ("field_ids", field_ids):
            self._check.choice(f"{name}.shape", given.shape, input_indices.shape)
        count = len(input_indices) * self.field_size
        starts = Tensor(list(range(0, count, self.field_size)), mstype.int32)
        segments, weights = (field_ids + starts[:, None]).reshape(-1), input_values.reshape(-1, 1)
        vectors = super().construct(input_indices.reshape(-1)) * weights
        if self.operator == "MAX":
            vectors = F.select(weights == 0, -math.inf, vectors)
        merged = self.merge_op(vectors, segments, count)
        if self.operator != "SUM":
            totals = self.count_op(abs(weights), segments, count)
            is_mean = self.operator == "MEAN"
            merged = (
                self.div_no_nan(merged, totals) if is_mean else F.select(totals > 0, merged, 0.0)
            )
        return merged.reshape(-1, self.field_size, self.embedding_size)
