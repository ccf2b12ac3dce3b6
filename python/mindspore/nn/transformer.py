"""MindSpore's transformer for many ranks."""

from mindspore._unimplemented import also_as_submodules, unimplemented_names

_NAMES = """AttentionMask CrossEntropyLoss EmbeddingOpParallelConfig FeedForward
    FixedSparseAttention MoEConfig MultiHeadAttention OpParallelConfig Transformer
    TransformerDecoder TransformerDecoderLayer TransformerEncoder TransformerEncoderLayer
    TransformerOpParallelConfig TransformerRecomputeConfig VocabEmbedding"""

__getattr__ = unimplemented_names(__name__, f"{_NAMES} _Dropout _LayerNorm _Linear")
also_as_submodules(__name__, "layers loss moe op_parallel_config transformer")
