"""Arithmetic, comparisons, elementary functions and reductions."""

import math

from mindspore.common import dtype as mstype
from mindspore.common._checks import Axes, axis_of, require, require_dtype
from mindspore.common._methods.pointwise import inexact
from mindspore.common._methods.selection import INDEX_TYPES, slice_along
from mindspore.common._operators import apply
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import function_of

add = tensor_add = P.Add()
sub = tensor_sub = P.Sub()
mul = tensor_mul = P.Mul()
div = tensor_div = P.RealDiv()
floordiv = floor_div = tensor_floordiv = P.FloorDiv()
floormod = floor_mod = remainder = tensor_mod = P.FloorMod()
truncate_div = P.TruncateDiv()
truncate_mod = P.TruncateMod()
pow = pows = tensor_pow = P.Pow()
maximum = P.Maximum()
minimum = P.Minimum()
addn = accumulate_n = P.AddN()
addcdiv = P.Addcdiv()
addcmul = P.Addcmul()
lerp = P.Lerp()
xdivy = P.Xdivy()
xlogy = P.Xlogy()
iou = function_of("IOU", "anchor_boxes gt_boxes")

equal = P.Equal()
ne = not_equal = P.NotEqual()
less = tensor_lt = P.Less()
le = tensor_le = P.LessEqual()
gt = tensor_gt = P.Greater()
ge = tensor_ge = P.GreaterEqual()
approximate_equal = function_of("ApproximateEqual", "x y")
isnan = P.IsNan()
isfinite = P.IsFinite()
logical_and = P.LogicalAnd()
logical_or = P.LogicalOr()
logical_not = P.LogicalNot()
bitwise_and = P.BitwiseAnd()
bitwise_or = P.BitwiseOr()
bitwise_xor = P.BitwiseXor()
invert = P.Invert()
population_count = function_of("PopulationCount", "input_x")

abs = absolute = P.Abs()
neg = neg_tensor = P.Neg()
inv = P.Reciprocal()
square = P.Square()
sqrt = P.Sqrt()
floor = P.Floor()
ceil = P.Ceil()
round = P.Round()
trunc = function_of("Trunc", "input_x")
exp = tensor_exp = P.Exp()
expm1 = tensor_expm1 = P.Expm1()
log = P.Log()
log1p = P.Log1p()
sin = P.Sin()
cos = P.Cos()
tan = P.Tan()
asin = P.Asin()
acos = P.ACos()
atan = P.Atan()
atan2 = P.Atan2()
sinh = P.Sinh()
cosh = P.Cosh()
tanh = P.Tanh()
asinh = P.Asinh()
acosh = P.Acosh()
atanh = P.Atanh()
erf = P.Erf()
erfc = P.Erfc()
bessel_i0 = P.BesselI0()
bessel_i0e = P.BesselI0e()
bessel_i1 = P.BesselI1()
bessel_i1e = P.BesselI1e()

reduce_sum = P.ReduceSum()
reduce_mean = P.ReduceMean()
reduce_max = P.ReduceMax()
reduce_min = P.ReduceMin()
reduce_prod = P.ReduceProd()
mean, all, any = Tensor.mean, Tensor.all, Tensor.any
max = function_of("ArgMaxWithValue")
min = function_of("ArgMinWithValue")
argmax = function_of("Argmax")
argmin = function_of("Argmin")
norm = function_of("LpNorm", "input_x")
cumsum = P.CumSum()
cumprod = P.CumProd()


def cummax(x: Tensor, axis: int) -> tuple[Tensor, ...]:
    """The running maximum, and the index of its latest occurrence."""
    return P.Cummax(axis)(x)


def amax(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    """The greatest elements along `axis`, without their indices."""
    return x.max(axis, keep_dims)


def amin(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    """The least elements along `axis`, without their indices."""
    return x.min(axis, keep_dims)


def prod(x: Tensor, axis: Axes = (), keep_dims: bool = False) -> Tensor:
    return apply("ReduceProd", x, () if axis is None else axis, keep_dims=keep_dims)


def std(
    input_x: Tensor, axis: Axes = (), unbiased: bool = True, keep_dims: bool = False
) -> tuple[Tensor, Tensor]:
    """The standard deviation, and the mean."""
    return input_x.std(axis, int(unbiased), keep_dims), input_x.mean(axis, keep_dims)


def logsumexp(x: Tensor, axis: Axes, keep_dims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    peak = apply("StopGradient", x.max(axis, True))
    peak = apply("Select", isfinite(peak), peak, 0)
    total = log(exp(x - peak).sum(axis, keepdims=keep_dims))
    return total + peak.reshape(total.shape)


def median(
    x: Tensor, global_median: bool = False, axis: int = 0, keep_dims: bool = False
) -> tuple[Tensor, Tensor]:
    """The lower median along `axis`, or of all the elements, and its int64 index."""
    x, axis = (x.ravel(), 0) if global_median else (x, axis_of("median", axis, x.ndim))
    require("median", x.shape[axis] > 0, "some elements", x=x)
    middle = (x.shape[axis] - 1) // 2
    parts = (slice_along(each, axis, middle, middle + 1) for each in apply("Sort", x, axis=axis))
    value, index = (part if keep_dims else part.squeeze(axis) for part in parts)
    return value, index.astype(mstype.int64)


def exp2(x: Tensor) -> Tensor:
    return pow(2.0, x)


def ldexp(x: Tensor, other: Tensor) -> Tensor:
    """`x * 2**other`."""
    return x * exp2(other)


def log2(x: Tensor) -> Tensor:
    return log(x) / math.log(2)


def log10(x: Tensor) -> Tensor:
    return log(x) / math.log(10)


def logit(x: Tensor, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)), after clipping to [eps, 1 - eps]."""
    x = x if eps is None or eps < 0 else x.clip(eps, 1 - eps)
    return log(x / (1 - x))


def logaddexp(x1: Tensor, x2: Tensor) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow."""
    peak = apply("StopGradient", maximum(x1, x2))
    peak = apply("Select", isfinite(peak), peak, 0)
    return peak + log(exp(x1 - peak) + exp(x2 - peak))


def logaddexp2(x1: Tensor, x2: Tensor) -> Tensor:
    """log2(2**x1 + 2**x2), without overflow."""
    return logaddexp(x1 * math.log(2), x2 * math.log(2)) / math.log(2)


def deg2rad(x: Tensor) -> Tensor:
    return x * (math.pi / 180)


def rad2deg(x: Tensor) -> Tensor:
    return x * (180 / math.pi)


def frac(x: Tensor) -> Tensor:
    """The part after the point, with the sign of `x`."""
    return apply("Mod", x, 1)


def hypot(x1: Tensor, x2: Tensor) -> Tensor:
    """sqrt(x1² + x2²), without overflow."""
    x1, x2 = inexact(x1), inexact(x2)
    scale = apply("StopGradient", maximum(abs(x1), abs(x2)))
    scale = apply("Select", isfinite(scale) & (scale > 0), scale, 1)
    return scale * sqrt(square(x1 / scale) + square(x2 / scale))


def heaviside(x: Tensor, values: Tensor) -> Tensor:
    """0 below zero, 1 above it, and `values` at it."""
    return apply("Select", x == 0, values, apply("Select", x != x, x, x > 0))  # noqa: PLR0124


def gcd(x1: Tensor, x2: Tensor) -> Tensor:
    """The greatest common divisor."""
    require_dtype("gcd", INDEX_TYPES, "integers", x1=x1, x2=x2)
    a, b = abs(x1), abs(x2)
    # Euclid's algorithm takes at most 1.45 steps for each bit.
    for _ in range(12 * maximum(a, b).itemsize):
        done = b == 0
        a, b = apply("Select", done, a, b), a % apply("Select", done, 1, b)
    return a


def lcm(x1: Tensor, x2: Tensor) -> Tensor:
    """The least common multiple."""
    return abs(x1 // maximum(gcd(x1, x2), 1) * x2)


def isclose(
    x1: Tensor, x2: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """See `IsClose`."""
    return apply("IsClose", x1, x2, rtol=float(rtol), atol=float(atol), equal_nan=equal_nan)


def isreal(x: Tensor) -> Tensor:
    """Whether the imaginary part is zero."""
    return (apply("Imag", x) if x.dtype in mstype.complex_type else x.fill(0)) == 0
