"""Functions that write to a parameter, and those that order effects."""

from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import configured, function_of

assign = P.Assign()
assign_add = P.AssignAdd()
assign_sub = P.AssignSub()
index_add = function_of("IndexAdd", "x indices y")

_SCATTER = "input_x indices updates"
scatter_update = P.ScatterUpdate()
scatter_add = function_of("ScatterAdd", _SCATTER)
scatter_mul = function_of("ScatterMul", _SCATTER)
scatter_div = function_of("ScatterDiv", _SCATTER)
scatter_max = function_of("ScatterMax", _SCATTER)
scatter_min = function_of("ScatterMin", _SCATTER)
scatter_nd_update = P.ScatterNdUpdate()
scatter_nd_add = function_of("ScatterNdAdd", _SCATTER)
scatter_nd_sub = function_of("ScatterNdSub", _SCATTER)
scatter_nd_mul = function_of("ScatterNdMul", _SCATTER)
scatter_nd_div = function_of("ScatterNdDiv", _SCATTER)
scatter_nd_max = function_of("ScatterNdMax", _SCATTER)
scatter_nd_min = function_of("ScatterNdMin", _SCATTER)

depend = P.Depend()
control_depend = P.ControlDepend()


def print_(*input_x: object) -> None:
    """Prints tensors and strings, at each call of a graph too."""
    configured("Print")(*input_x)
