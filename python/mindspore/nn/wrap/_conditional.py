"""Updates that a tensor can cancel, with no branch in the graph."""

import contextlib
from collections.abc import Iterator

from mindspore import ops
from mindspore.common import _tree
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell


@contextlib.contextmanager
def undone_if(condition: Tensor, cell: Cell) -> Iterator[None]:
    """If the scalar `condition` is true, the parameters of `cell` end the block as they began."""
    before = [(each, each._version, each.value()) for each in _state_of(cell)]
    yield
    for parameter, version, old in before:
        if parameter._version != version:
            ops.assign(parameter, ops.select(condition, old, parameter))


def _state_of(cell: Cell) -> list[Parameter]:
    """Its parameters, and those that it holds in plain lists and dicts, which register nothing."""
    tensors, _ = _tree.tensors_in([vars(each) for _, each in cell.cells_and_names()])
    return list({id(each): each for each in tensors if isinstance(each, Parameter)}.values())
