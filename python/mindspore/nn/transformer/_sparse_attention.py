"""The fixed pattern of attention of Child et al., "Generating Long Sequences" (2019)."""

from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer
from mindspore.nn.transformer._attention import PENALTY
from mindspore.nn.transformer._configs import OpParallelConfig, default_dpmp_config, pieces
from mindspore.nn.transformer._settings import Settings, require_floats, require_shape
from mindspore.ops import operations as P  # noqa: N812


class FixedSparseAttention(Layer):
    """A token sees its own block up to itself, and one stripe of each earlier block.

    A block has `num_different_global_patterns` stripes, which the heads take in turn from the last.
    Scores are divided by `size_per_head`. The mask's last row marks the padding within a block.
    """

    _shown = ("num_heads", "size_per_head", "block_size", "seq_length")

    def __init__(
        self,
        batch_size: int,
        num_heads: int,
        size_per_head: int,
        block_size: int,
        seq_length: int = 1024,
        num_different_global_patterns: int = 4,
        parallel_config: OpParallelConfig = default_dpmp_config,
    ) -> None:
        super().__init__()
        given, stripes = Settings(self, locals()), num_different_global_patterns
        dp, mp = pieces(given)
        given.multiples("data_parallel", dp, "batch_size")
        given.multiples("model_parallel", mp, "num_heads")
        given.multiples("block_size", block_size, "seq_length")
        given.multiples("num_different_global_patterns", stripes, "block_size")
        self.batch_size, self.num_heads, self.size_per_head = batch_size, num_heads, size_per_head
        self.block_size, self.seq_length = block_size, seq_length

        tokens = np.arange(seq_length, dtype=np.int32)
        by_stripe = tokens.reshape(-1, stripes, block_size // stripes).swapaxes(0, 1)
        seen = by_stripe.reshape(stripes, -1)[-1 - np.arange(num_heads) % stripes]
        self._stripe = Tensor(seen[..., None])
        self._is_earlier = Tensor(seen[0] // block_size < tokens[:, None] // block_size)
        self._triangle = Tensor(np.tri(block_size, dtype=np.float32))

        heads, blocks = (dp, mp, 1, 1), (dp, mp, 1, 1, 1)
        self.transpose = P.Transpose().shard(((dp, 1, mp, 1),))
        self.merge = P.Transpose().shard((heads,))
        self.scale = P.RealDiv().shard((heads, ()))
        self.gather = P.GatherD().shard((heads, heads))
        self.near_scores = P.BatchMatMul(transpose_b=True).shard((blocks, blocks))
        self.far_scores = P.BatchMatMul(transpose_b=True).shard((heads, heads))
        self.concat = P.Concat(-1).shard((heads, heads))
        self.penalize = P.Add().shard((heads, (dp, 1, 1, 1)))
        self.softmax = P.Softmax().shard((heads,))
        self.slice = P.Slice().shard((heads,))
        self.near_values = P.BatchMatMul().shard((blocks, blocks))
        self.far_values = P.BatchMatMul().shard((heads, heads))
        self.add = P.Add().shard((heads, heads))

    def construct(self, q: Tensor, k: Tensor, v: Tensor, attention_mask: Tensor) -> Any:
        batch, length, size = self.batch_size, self.seq_length, self.block_size
        require_floats(self.cls_name, q=q, k=k, v=v)
        shape = batch, length, self.num_heads * self.size_per_head
        require_shape(self.cls_name, shape, q=q, k=k, v=v)
        require_shape(self.cls_name, (batch, length, length), attention_mask=attention_mask)
        q, k, v = (
            self.transpose(x.reshape(batch, length, self.num_heads, -1), (0, 2, 1, 3))
            for x in (q, k, v)
        )
        q, k = (self.scale(x, self.size_per_head**0.5) for x in (q, k))
        rows, far = q.shape[:3], self._stripe.shape[1]
        stripe = P.BroadcastTo((*rows[:2], far, self.size_per_head))(self._stripe)

        def blocks(x: Tensor) -> Any:
            return x.reshape(*rows[:2], -1, size, x.shape[-1])

        near = self.near_scores(blocks(q), blocks(k)).reshape(*rows, size)
        scores = self.concat((near, self.far_scores(q, self.gather(k, 2, stripe))))
        scores = self.penalize(self.cast(scores, mstype.float32), self._penalties(attention_mask))
        weights = self.cast(self.softmax(scores), v.dtype)
        near = self.near_values(blocks(self.slice(weights, (0,) * 4, (*rows, size))), blocks(v))
        rest = self.slice(weights, (0, 0, 0, size), (*rows, far))
        output = self.add(near.reshape(v.shape), self.far_values(rest, self.gather(v, 2, stripe)))
        return self.merge(output, (0, 2, 1, 3)).reshape(shape)

    def _penalties(self, mask: Tensor) -> Any:
        rows = self.batch_size, 1, self.seq_length
        real = self.cast(mask[:, -1], mstype.float32).reshape(rows[0], -1, 1, self.block_size)
        near = (real * real.swapaxes(2, 3) * self._triangle).reshape(*rows, -1)
        far = P.BroadcastTo((*rows, self._is_earlier.shape[1]))(self._is_earlier)
        return (P.Concat(-1)((near, self.cast(far, mstype.float32))) - 1) * PENALTY
