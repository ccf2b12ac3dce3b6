"""The cell that runs an exported network."""

from typing import Any

from mindspore.common._func_graph import FuncGraph
from mindspore.common.api import ms_function
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from porcini._core import Role


class GraphCell(Cell):
    """Runs what `mindspore.load` gave, on tensors of the types that it was exported with.

    It has parameters of its own, which start as the file's or as those in `params_init`.
    """

    def __init__(self, graph: FuncGraph, params_init: dict[str, Tensor] | None = None) -> None:
        super().__init__()
        if not isinstance(graph, FuncGraph):
            raise TypeError(f"GraphCell: 'graph' is {graph!r}; expected what mindspore.load gives.")
        given = {} if params_init is None else params_init
        if not isinstance(given, dict) or not all(
            isinstance(name, str) and isinstance(value, Tensor) for name, value in given.items()
        ):
            raise TypeError(
                "GraphCell: 'params_init' is wrong; expected a dict of Tensors by name."
            )
        self.graph = graph
        self._held: list[Tensor] = []
        for name, role, saved in graph.held:
            if role == Role.constant:
                self._held.append(saved)
                continue
            value = given.get(name, saved)
            if (value.dtype, value.shape) != (saved.dtype, saved.shape):
                raise ValueError(
                    f"GraphCell: {name!r} of 'params_init' is {value.dtype}{value.shape}; "
                    f"expected {saved.dtype}{saved.shape}."
                )
            # Not as an attribute, which a name from the file could take the place of.
            self._params[name] = Parameter(value, name, role == Role.trainable)
            self._held.append(self._params[name])

    @ms_function
    def construct(self, *inputs: Any) -> Any:
        return self.graph.call(inputs, self._held)
