"""A transformer whose operators carry strategies for data, model and expert parallelism."""

from mindspore._unimplemented import also_as_submodules
from mindspore.nn.transformer._attention import AttentionMask, MultiHeadAttention
from mindspore.nn.transformer._blocks import TransformerDecoderLayer, TransformerEncoderLayer
from mindspore.nn.transformer._configs import (
    EmbeddingOpParallelConfig,
    MoEConfig,
    MoEParallelConfig,
    OpParallelConfig,
    TransformerOpParallelConfig,
    TransformerRecomputeConfig,
    default_dpmp_config,
    default_embedding_parallel_config,
    default_moe_config,
    default_moeparallel_config,
    default_transformer_config,
)
from mindspore.nn.transformer._experts import MoE
from mindspore.nn.transformer._layers import (
    FeedForward,
    _Dropout,
    _LayerNorm,
    _Linear,
)
from mindspore.nn.transformer._sparse_attention import FixedSparseAttention
from mindspore.nn.transformer._stacks import Transformer, TransformerDecoder, TransformerEncoder
from mindspore.nn.transformer._vocabulary import CrossEntropyLoss, VocabEmbedding

# `nn` takes these too. Its own `CrossEntropyLoss` is the usual one, as from MindSpore 1.8 on.
__all__ = [
    "AttentionMask",
    "EmbeddingOpParallelConfig",
    "FeedForward",
    "FixedSparseAttention",
    "MoEConfig",
    "MultiHeadAttention",
    "OpParallelConfig",
    "Transformer",
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
    "TransformerOpParallelConfig",
    "TransformerRecomputeConfig",
    "VocabEmbedding",
]

also_as_submodules(__name__, "layers loss moe op_parallel_config transformer")
