"""Functions that make, describe, arrange and index tensors."""

from typing import Any

import numpy as np

from mindspore.common import dtype as mstype
from mindspore.common._checks import axes_of, axis_of, integer, require, require_type
from mindspore.common._methods.pointwise import fill as _fills
from mindspore.common._methods.pointwise import masked_fill as masked_fill
from mindspore.common._methods.selection import narrow as narrow
from mindspore.common._methods.selection import slice_along
from mindspore.common._methods.shapes import along
from mindspore.common._methods.shapes import broadcast_to as broadcast_to
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import configured, function_of

fill = P.Fill()
fills = _fills
zeros = P.Zeros()
ones = P.Ones()
zeros_like = P.ZerosLike()
ones_like = P.OnesLike()
eye = P.Eye()
range = tensor_range = P.Range()
linspace = P.LinSpace()
one_hot = function_of("OneHot", "indices depth on_value off_value")
meshgrid = function_of("Meshgrid", "inputs")
scalar_to_array = P.ScalarToArray()
scalar_to_tensor = P.ScalarToTensor()
tuple_to_array = P.TupleToArray()
scalar_cast = P.ScalarCast()

shape = P.Shape()
dyn_shape = P.TensorShape()
dtype = P.DType()
rank = P.Rank()
size = P.Size()
same_type_shape = P.SameTypeShape()
cast = P.Cast()
identity = P.identity()

reshape = P.Reshape()
flatten = P.Flatten()
expand_dims = P.ExpandDims()
squeeze = function_of("Squeeze", "input_x")
transpose = P.Transpose()
tile = P.Tile()
concat = function_of("Concat", "input_x")
stack = pack = function_of("Stack", "input_x")
unstack = function_of("Unstack", "input_x")
split = function_of("Split", "input_x")
padding = function_of("Padding")
diag = P.Diag()
reverse_sequence = function_of("ReverseSequence", "x seq_lengths")
batch_to_space_nd = function_of("BatchToSpaceND", "input_x")

select = function_of("Select", "cond x y")
slice = tensor_slice = P.Slice()
strided_slice = P.StridedSlice()
gather = P.Gather()
gather_d = gather_elements = P.GatherD()
gather_nd = P.GatherNd()
masked_select = function_of("MaskedSelect", "x mask")
nonzero = function_of("NonZero")
sort = function_of("Sort")
top_k = function_of("TopK", "input_x k")
unique_with_pad = P.UniqueWithPad()

_SEGMENTS = "x segment_ids num_segments"
scatter_nd = P.ScatterNd()
tensor_scatter_update = P.TensorScatterUpdate()
tensor_scatter_add = P.TensorScatterAdd()
tensor_scatter_sub = P.TensorScatterSub()
tensor_scatter_mul = P.TensorScatterMul()
tensor_scatter_div = P.TensorScatterDiv()
tensor_scatter_max = P.TensorScatterMax()
tensor_scatter_min = P.TensorScatterMin()
tensor_scatter_elements = function_of("ScatterElements", "input_x indices updates")
unsorted_segment_sum = P.UnsortedSegmentSum()
unsorted_segment_prod = function_of("UnsortedSegmentProd", _SEGMENTS)
unsorted_segment_max = function_of("UnsortedSegmentMax", _SEGMENTS)
unsorted_segment_min = function_of("UnsortedSegmentMin", _SEGMENTS)
inplace_update = function_of("InplaceUpdate", "x v")
inplace_add = function_of("InplaceAdd", "x v")
inplace_sub = function_of("InplaceSub", "x v")


def arange(
    start: float = 0, stop: float | None = None, step: float = 1, rtype: Any = None
) -> Tensor:
    """Evenly spaced numbers before `stop`: int32 if the arguments are ints, or else float32."""
    start, stop = (0, start) if stop is None else (start, stop)
    require_type("arange", int | float, "a number", start=start, stop=stop, step=step)
    require("arange", (stop - start) * step > 0, "some steps", start=start, stop=stop, step=step)
    exact = isinstance(start + stop + step, int)
    return Tensor(
        np.arange(start, stop, step), rtype or (mstype.int32 if exact else mstype.float32)
    )


def space_to_batch_nd(input_x: Tensor, block_size: Any, paddings: Any) -> Any:
    """See `SpaceToBatchND`."""
    return configured("SpaceToBatchND", block_size, paddings)(input_x)


def rot90(x: Tensor, k: int, dims: Any) -> Tensor:
    """Turned by `k` right angles, from the first of two axes towards the second."""
    plane = axes_of("rot90", dims, x.ndim, "dims")
    require("rot90", len(plane) == 2, "two axes", dims=dims)  # noqa: PLR2004
    for _ in np.arange(integer("rot90", "k", k) % 4):
        x = slice_along(x, plane[1], None, None, -1).swapaxes(*plane)
    return x.copy()


def index_fill(x: Tensor, dim: Any, index: Tensor, value: Any) -> Tensor:
    """A copy in which the entries of axis `dim` that `index` names hold `value`."""
    filled = x.copy()
    filled[(np.s_[:],) * axis_of("index_fill", dim, x.ndim, "dim") + (index,)] = value
    return filled


def unique(x: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct elements in order of appearance, and each element's index among them."""
    values, indices = configured("Unique")(x.ravel())
    return values, indices.reshape(x.shape)


def unique_consecutive(
    x: Tensor, return_idx: bool = False, return_counts: bool = False, axis: int | None = None
) -> Any:
    """One entry for each run of equal ones; on request, each entry's run and each run's length."""
    rows, along_axis = along("unique_consecutive", x, axis)
    length = rows.shape[along_axis]
    flat = rows.swapaxes(0, along_axis).reshape(length, -1)
    is_first = concat([Tensor([True]), (flat[1:] != flat[:-1]).any(1)])
    starts = nonzero(is_first).ravel()
    results = [gather(rows, starts, along_axis)]
    if return_idx:
        results.append((is_first.cumsum() - 1).reshape(x.shape if axis is None else -1))
    if return_counts:
        ends = concat([starts[1:], Tensor([length], starts.dtype)])
        results.append((ends - starts).astype(mstype.int32))
    return tuple(results) if return_idx or return_counts else results[0]
