"""The parts that networks are built from."""

import importlib
from typing import TYPE_CHECKING, Any

from mindspore._unimplemented import unimplemented_names
from mindspore.nn import (
    dynamic_lr,
    layer,
    learning_rate_schedule,
    loss,
    metrics,
    optim,
    transformer,
    wrap,
)
from mindspore.nn.cell import Cell
from mindspore.nn.dynamic_lr import *
from mindspore.nn.grad import Jvp, Vjp
from mindspore.nn.graph_cell import GraphCell
from mindspore.nn.layer import *
from mindspore.nn.learning_rate_schedule import *
from mindspore.nn.loss import *
from mindspore.nn.metrics import *
from mindspore.nn.optim import *
from mindspore.nn.transformer import *
from mindspore.nn.wrap import *

if TYPE_CHECKING:
    from mindspore.nn import probability as probability

__all__ = ["Cell", "GraphCell", "Jvp", "Vjp"]
__all__ += dynamic_lr.__all__
__all__ += layer.__all__
__all__ += learning_rate_schedule.__all__
__all__ += loss.__all__
__all__ += metrics.__all__
__all__ += optim.__all__
__all__ += transformer.__all__
__all__ += wrap.__all__

_unimplemented = unimplemented_names(
    __name__,
    """AdaSumByDeltaWeightWrapCell AdaSumByGradWrapCell ActQuant Conv2dBnFoldQuant
    Conv2dBnFoldQuantOneConv Conv2dBnWithoutFoldQuant Conv2dQuant DenseQuant
    FakeQuantWithMinMaxObserver MulQuant TensorAddQuant TensorArray""",
)


def __getattr__(name: str) -> Any:
    """Few programs use `probability`, so it is imported at its first use."""
    if name == "probability":
        return importlib.import_module("mindspore.nn.probability")
    return _unimplemented(name)
