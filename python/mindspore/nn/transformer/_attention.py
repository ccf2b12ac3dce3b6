"""Attention, its mask, and its cache for decoding a token at a time."""

from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.nn.layer.activation import Softmax
from mindspore.nn.transformer._configs import (
    OpParallelConfig,
    default_dpmp_config,
    pieces,
)
from mindspore.nn.transformer._layers import _Dropout, _Linear
from mindspore.nn.transformer._settings import Settings, require_floats, require_shape
from mindspore.ops import operations as P  # noqa: N812
from mindspore.parallel._auto_parallel_context import is_partitioned

# What is taken from the score of a key that is masked.
PENALTY = 10000.0


class AttentionMask(Layer):
    """From (batch, sequence), which is 0 at padding: 1 where a token may see another, else 0."""

    _shown = ("seq_length",)

    def __init__(
        self, seq_length: int, parallel_config: OpParallelConfig = default_dpmp_config
    ) -> None:
        super().__init__()
        dp, _ = pieces(Settings(self, locals()))
        self.seq_length = seq_length
        self.lower_triangle_mask = Tensor(np.tri(seq_length, dtype=np.float32))
        self.not_equal = P.NotEqual().shard(((dp, 1), ()))
        self.both = P.LogicalAnd().shard(((dp, 1, 1), (dp, 1, 1)))
        self.multiply = P.Mul().shard(((dp, 1, 1), (1, 1)))

    def construct(self, input_mask: Tensor) -> Any:
        batch, length = input_mask.shape[0], self.seq_length
        require_shape(self.cls_name, (batch, length), input_mask=input_mask)
        real = self.not_equal(input_mask, 0)
        pairs = self.both(real.reshape(batch, length, 1), real.reshape(batch, 1, length))
        return self.multiply(pairs, self.lower_triangle_mask)


class MultiHeadAttention(Layer):
    """Attention of `src_seq_length` queries to `tgt_seq_length` keys, where the mask is 1.

    It also returns the keys, as (batch, head, feature, position), and the values, as (batch, head,
    position, feature). With `use_past` those are a cache, which is 0 at the positions to come. The
    first iteration fills `batch_valid_length` positions. Once `is_first_iteration` is false, a call
    takes one token, puts it in the first free position, and attends to all up to there.
    """

    _shown = ("hidden_size", "n_head")

    def __init__(
        self,
        batch_size: int,
        src_seq_length: int,
        tgt_seq_length: int,
        hidden_size: int,
        num_heads: int,
        hidden_dropout_rate: float = 0.1,
        attention_dropout_rate: float = 0.1,
        compute_dtype: mstype.Type = mstype.float16,
        softmax_compute_type: mstype.Type = mstype.float32,
        param_init_type: mstype.Type = mstype.float32,
        use_past: bool = False,
        parallel_config: OpParallelConfig = default_dpmp_config,
    ) -> None:
        super().__init__()
        given = Settings(self, locals())
        dp, mp = pieces(given)
        given.multiples("num_heads", num_heads, "hidden_size")
        given.multiples("model_parallel", mp, "num_heads")
        if is_partitioned():
            given.multiples("data_parallel", dp, "batch_size")
        self.batch_size, self.hidden_size = batch_size, hidden_size
        self.src_seq_length, self.tgt_seq_length = src_seq_length, tgt_seq_length
        self.n_head, self.size_per_head = num_heads, hidden_size // num_heads
        self.dtype, self.softmax_dtype = compute_dtype, softmax_compute_type
        self.use_past, self.is_first_iteration = use_past, True

        given.update(in_channels=hidden_size, out_channels=hidden_size)
        self.projection = given.make(_Linear, transpose_b=False).shard(
            ((dp, mp), (mp, 1)), ((dp, 1), (1,))
        )
        self.projection.bias.parallel_optimizer = False
        self.dense1, self.dense2, self.dense3 = (
            given.make(_Linear).shard(((dp, 1), (mp, 1)), ((dp, mp), (mp,))) for _ in range(3)
        )
        heads, batch = (dp, mp, 1, 1), (dp, 1, 1, 1)
        self.transpose = P.Transpose().shard(((dp, 1, mp, 1),))
        self.merger_head_transpose = P.Transpose().shard((heads,))
        self.real_div = P.RealDiv().shard((heads, ()))
        self.batch_matmul = P.BatchMatMul().shard((heads, heads))
        self.sub = P.Sub().shard((batch, ()))
        self.mul = P.Mul().shard((batch, ()))
        self.add = P.Add().shard((heads, batch))
        self.softmax = Softmax()
        self.softmax.softmax.shard((heads,))
        self.prob_dropout = _Dropout(1 - attention_dropout_rate).shard((heads,))
        self.dropout = _Dropout(1 - hidden_dropout_rate).shard(((dp, 1),))

    def construct(
        self,
        query_tensor: Tensor,
        key_tensor: Tensor,
        value_tensor: Tensor,
        attention_mask: Tensor,
        key_past: Any = None,
        value_past: Any = None,
        batch_valid_length: Any = None,
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        is_step = self.use_past and not self.is_first_iteration
        queries, keys = (1, 1) if is_step else (self.src_seq_length, self.tgt_seq_length)
        query = self._heads(self.dense1, "query_tensor", query_tensor, queries, (0, 2, 1, 3))
        key = self._heads(self.dense2, "key_tensor", key_tensor, keys, (0, 2, 3, 1))
        value = self._heads(self.dense3, "value_tensor", value_tensor, keys, (0, 2, 1, 3))
        present = key, value
        if is_step:
            key, value, attention_mask = self._extended(key_past, value_past, key, value)
            present = key, value
        else:
            pairs = self.batch_size, queries, keys
            require_shape(self.cls_name, pairs, attention_mask=attention_mask)
            if self.use_past:
                present = self._shortened(key, value, batch_valid_length)
            elif any(each is not None for each in (key_past, value_past, batch_valid_length)):
                raise TypeError(f"{self.cls_name}: got a past; expected none without 'use_past'.")

        # Each factor takes half of the scale, so that half precision does not overflow.
        root = self.size_per_head**0.25
        scores = self.batch_matmul(self.real_div(query, root), self.real_div(key, root))
        mask = self.cast(attention_mask, self.softmax_dtype).reshape(
            self.batch_size, 1, queries, -1
        )
        scores = self.add(
            self.cast(scores, self.softmax_dtype), self.mul(self.sub(mask, 1), PENALTY)
        )
        weights = self.prob_dropout(self.cast(self.softmax(scores), value.dtype))
        merged = self.merger_head_transpose(self.batch_matmul(weights, value), (0, 2, 1, 3))
        output = self.dropout(self.projection(merged.reshape(-1, self.hidden_size)))
        return output.reshape(query_tensor.shape), present

    def _heads(
        self, dense: _Linear, name: str, x: Tensor, length: int, order: tuple[int, ...]
    ) -> Any:
        batch, hidden = self.batch_size, self.hidden_size
        require_floats(self.cls_name, **{name: x})
        require_shape(self.cls_name, (batch, length, hidden), (batch * length, hidden), **{name: x})
        return self.transpose(dense(x).reshape(batch, length, self.n_head, -1), order)

    def _positions(self) -> Tensor:
        return Tensor(np.arange(self.tgt_seq_length, dtype=np.int32))

    def _shortened(self, key: Tensor, value: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        require_shape(self.cls_name, (self.batch_size,), batch_valid_length=lengths)
        kept = self._positions() < lengths.reshape(-1, 1, 1, 1)
        return key * kept, value * kept.swapaxes(2, 3)

    def _extended(
        self, keys: Tensor, values: Tensor, key: Tensor, value: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The cache with one more token, and the mask of all that it then holds."""
        heads = self.batch_size, self.n_head
        require_shape(self.cls_name, (*heads, key.shape[2], self.tgt_seq_length), key_past=keys)
        require_shape(self.cls_name, (*heads, self.tgt_seq_length, key.shape[2]), value_past=values)
        is_filled = (keys != 0).any((1, 2), keep_dims=True)
        count = is_filled.astype(mstype.int32).sum(-1, keepdims=True)
        is_next = self._positions() == count
        return (
            keys + key * is_next,
            values + value * is_next.swapaxes(2, 3),
            self._positions() <= count,
        )
