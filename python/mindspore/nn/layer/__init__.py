"""Ready-made cells."""

from mindspore.nn.layer import activation, basic, container, conv, embedding, normalization, pooling
from mindspore.nn.layer.activation import *
from mindspore.nn.layer.basic import *
from mindspore.nn.layer.container import *
from mindspore.nn.layer.conv import *
from mindspore.nn.layer.embedding import *
from mindspore.nn.layer.normalization import *
from mindspore.nn.layer.pooling import *

__all__: list[str] = []
__all__ += activation.__all__
__all__ += basic.__all__
__all__ += container.__all__
__all__ += conv.__all__
__all__ += embedding.__all__
__all__ += normalization.__all__
__all__ += pooling.__all__
