"""The two ends of a language model, which may be cut along the vocabulary."""

from typing import Any

from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.layer._base import Layer, parameter
from mindspore.nn.transformer._configs import (
    EmbeddingOpParallelConfig,
    OpParallelConfig,
    default_dpmp_config,
    default_embedding_parallel_config,
    pieces,
)
from mindspore.nn.transformer._settings import Settings, require_floats, require_shape
from mindspore.ops import operations as P  # noqa: N812


class VocabEmbedding(Layer):
    """The table's rows for (batch, sequence) indices, and the table."""

    _shown = ("vocab_size", "embedding_size")

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        parallel_config: EmbeddingOpParallelConfig = default_embedding_parallel_config,
        param_init: Any = "normal",
    ) -> None:
        super().__init__()
        given = Settings(self, locals())
        dp, mp = pieces(given, EmbeddingOpParallelConfig)
        dp, mp = (dp, 1) if parallel_config.vocab_emb_dp else (1, mp)
        given.multiples("model_parallel", mp, "vocab_size")
        self.vocab_size, self.embedding_size = vocab_size, embedding_size
        self.embedding_table = parameter("embedding_table", param_init, vocab_size, embedding_size)
        self.embedding_table.parallel_optimizer = False
        self.gather = P.Gather().shard(((mp, 1), (dp, 1)))

    def construct(self, input_ids: Tensor) -> tuple[Tensor, Parameter]:
        self._check.rank("input_ids", input_ids, 2)
        return self.gather(self.embedding_table, input_ids, 0), self.embedding_table


class CrossEntropyLoss(Layer):
    """The mean cross-entropy of (N, C) logits and N labels, weighted by a mask, in shape (1,)."""

    def __init__(self, parallel_config: OpParallelConfig = default_dpmp_config) -> None:
        super().__init__()
        config = self._check.instance("parallel_config", parallel_config, OpParallelConfig)
        dp, mp = config.data_parallel, config.model_parallel
        self.log_softmax = P.LogSoftmax().shard(((dp, mp),))
        self.pick = P.NLLLoss("none").shard(((dp, mp), (dp,), (1,)))
        self.mul = P.Mul().shard(((dp,), (dp,)))
        self.sum = P.ReduceSum(keep_dims=True).shard(((dp,),))

    def construct(self, logits: Tensor, label: Tensor, input_mask: Tensor) -> Any:
        require_floats(self.cls_name, logits=logits)
        self._check.rank("logits", logits, 2)
        require_shape(self.cls_name, logits.shape[:1], label=label, input_mask=input_mask)
        logs = self.log_softmax(self.cast(logits, mstype.float32))
        losses, _ = self.pick(logs, label, P.Ones()(logits.shape[1:], mstype.float32))
        return self.sum(self.mul(losses, input_mask)) / (self.sum(input_mask) + 1e-5)
