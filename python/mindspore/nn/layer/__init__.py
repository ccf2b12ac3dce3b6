"""Ready-made cells."""

from mindspore.nn.layer import (
    activation,
    adaptive,
    basic,
    combined,
    container,
    conv,
    dense,
    embedding,
    image,
    math,
    matrices,
    normalization,
    padding,
    pooling,
    rnns,
    synchronized,
    timedistributed,
)
from mindspore.nn.layer.activation import *
from mindspore.nn.layer.adaptive import *
from mindspore.nn.layer.basic import *
from mindspore.nn.layer.combined import *
from mindspore.nn.layer.container import *
from mindspore.nn.layer.conv import *
from mindspore.nn.layer.dense import *
from mindspore.nn.layer.embedding import *
from mindspore.nn.layer.image import *
from mindspore.nn.layer.math import *
from mindspore.nn.layer.matrices import *
from mindspore.nn.layer.normalization import *
from mindspore.nn.layer.padding import *
from mindspore.nn.layer.pooling import *
from mindspore.nn.layer.rnns import *
from mindspore.nn.layer.synchronized import *
from mindspore.nn.layer.timedistributed import *

# `nn.thor` measures the ordinary layers.
Conv2dThor, DenseThor = conv.Conv2d, basic.Dense
EmbeddingThor, EmbeddingLookupThor = embedding.Embedding, embedding.EmbeddingLookup

__all__ = ["Conv2dThor", "DenseThor", "EmbeddingLookupThor", "EmbeddingThor"]
__all__ += activation.__all__
__all__ += adaptive.__all__
__all__ += basic.__all__
__all__ += combined.__all__
__all__ += container.__all__
__all__ += conv.__all__
__all__ += dense.__all__
__all__ += embedding.__all__
__all__ += image.__all__
__all__ += math.__all__
__all__ += matrices.__all__
__all__ += normalization.__all__
__all__ += padding.__all__
__all__ += pooling.__all__
__all__ += rnns.__all__
__all__ += synchronized.__all__
__all__ += timedistributed.__all__
