"""The parts that networks are built from."""

from mindspore.nn.cell import Cell
from mindspore.nn.grad import Jvp, Vjp
from mindspore.nn.layer.container import CellList, SequentialCell

__all__ = ["Cell", "CellList", "Jvp", "SequentialCell", "Vjp"]
