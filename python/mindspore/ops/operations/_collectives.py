"""The operators between real ranks. A cell may hold one that it never calls."""

from typing import Any

from mindspore._unimplemented import refusal
from mindspore.ops.primitive import Primitive

_NAMES = (
    "AllGather",
    "AllReduce",
    "AlltoAll",
    "Broadcast",
    "NeighborExchange",
    "NeighborExchangeV2",
    "ReduceScatter",
)
__all__ = ["ReduceOp", "_VirtualDataset"]


class ReduceOp:
    """How a collective operator combines the ranks' values."""

    SUM = "sum"
    MAX = "max"
    MIN = "min"
    PROD = "prod"


class _VirtualDataset(Primitive):
    """Returns its inputs. MindSpore marks those of a partitioned network with it."""

    def __init__(self) -> None:
        super().__init__(type(self).__name__)

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        return inputs


class _Collective(Primitive):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(type(self).__name__)


for _name in _NAMES:
    __all__.append(_name)
    globals()[_name] = type(_name, (_Collective,), {"__call__": refusal(f"mindspore.ops.{_name}")})
