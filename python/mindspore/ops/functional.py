"""The operators that need no attributes, ready to call."""

from collections.abc import Sequence

from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.composite import grad, hyper_map, jvp, stop_gradient, vjp  # noqa: F401

add = tensor_add = P.Add()
sub = tensor_sub = P.Sub()
mul = tensor_mul = P.Mul()
div = tensor_div = P.RealDiv()
floordiv = floor_div = tensor_floordiv = P.FloorDiv()
floormod = floor_mod = tensor_mod = P.FloorMod()
pows = tensor_pow = P.Pow()
maximum = P.Maximum()
minimum = P.Minimum()
addn = P.AddN()

equal = P.Equal()
not_equal = P.NotEqual()
less = tensor_lt = P.Less()
le = tensor_le = P.LessEqual()
gt = tensor_gt = P.Greater()
ge = tensor_ge = P.GreaterEqual()
logical_and = P.LogicalAnd()
logical_or = P.LogicalOr()
logical_not = P.LogicalNot()
select = P.Select()

depend = P.Depend()
partial = P.Partial()

absolute = P.Abs()
neg = neg_tensor = P.Neg()
square = P.Square()
sqrt = P.Sqrt()
exp = tensor_exp = P.Exp()
tensor_expm1 = P.Expm1()
log = P.Log()
sin = P.Sin()
cos = P.Cos()
tanh = P.Tanh()
erf = P.Erf()
floor = P.Floor()
isnan = P.IsNan()
isfinite = P.IsFinite()
cast = P.Cast()

reduce_sum = P.ReduceSum()
reduce_mean = P.ReduceMean()
reduce_max = P.ReduceMax()
reduce_min = P.ReduceMin()
reduce_prod = P.ReduceProd()

shape = P.Shape()
dtype = P.DType()
rank = P.Rank()
size = P.Size()
reshape = P.Reshape()
expand_dims = P.ExpandDims()
squeeze = P.Squeeze()
transpose = P.Transpose()
tile = P.Tile()
gather = P.Gather()
tensor_slice = P.Slice()
strided_slice = P.StridedSlice()

fill = P.Fill()
zeros = P.Zeros()
ones = P.Ones()
zeros_like = P.ZerosLike()
ones_like = P.OnesLike()
scalar_to_array = P.ScalarToArray()
scalar_to_tensor = P.ScalarToTensor()
tuple_to_array = P.TupleToArray()

assign = P.Assign()
assign_add = P.AssignAdd()
assign_sub = P.AssignSub()


def concat(input_x: Sequence[Tensor], axis: int = 0) -> Tensor:
    """See `Concat`."""
    return P.Concat(axis)(input_x)


def stack(input_x: Sequence[Tensor], axis: int = 0) -> Tensor:
    """See `Stack`."""
    return P.Stack(axis)(input_x)


def unstack(input_x: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    """See `Unstack`."""
    return P.Unstack(axis)(input_x)
