"""What a row of the operator table says, and short ways to write one.

    row(ops.Softplus(), in_torch(F.softplus), values(3, 5), dtypes=("float16", "float32"))
    row(ops.GatherD(), lambda x, i: np.take_along_axis(x, i, 1), values(3, 5), 1, indices(5, 3, 2))
    row(ops.Concat(1), lambda x, y: np.hstack([x, y]), [values(3, 2), values(3, 5)])
    row(ops.ApplyGradientDescent(), lambda w, g: (w - g / 2,) * 2, values(3), 0.5, values(3),
        assigns=(0,))
    row(ops.UniformReal(), None, (999,), random=True, holds=lambda y: 0.4 < y.mean() < 0.6)
    function(ops.Acosh(), np.arccosh, domain=(1.5, 3))

`test_table.py` derives every check from that. To run one operator's:

    pytest tests/python/test_table.py -k GatherD
"""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import pytest
from oracles import precisely, widened
from support import COMPLEX, FLOATS, extremes, sample

from mindspore import ops

F32 = ("float32",)
FEW = ("int32", "uint8", "float16", "float32")
WIDTHS = ("bool", "bfloat16", "float32", "int64", "complex128")

EDGES = ("empty", "one", "odd", "nan", "extreme")


@dataclasses.dataclass(frozen=True)
class Row:
    """`call(operator, *tensors)` is `oracle(*arrays)`, for the arrays `inputs(dtype)`."""

    operator: ops.Primitive
    # Gives an array, or a tuple of them. It may be None if there is `holds`.
    oracle: Callable | None
    dtypes: tuple[str, ...]
    inputs: Callable
    call: Callable = lambda operator, *inputs: operator(*inputs)
    # How far a float may be from the oracle's, in units in the last place.
    ulps: int = 0
    # Or as a relative and absolute error. Half precision is allowed at least 4 epsilons.
    tolerance: float = 0
    # `holds(result, *arrays)` is true. For a result that no oracle gives exactly.
    holds: Callable | None = None
    # Each call gives another result, so only `holds` is checked, in each mode.
    random: bool = False
    # Which arrays the call assigns. The oracle gives a flat tuple: the results, and then the new
    # values of these. Every other input must stay as it was.
    assigns: tuple[int, ...] = ()
    # Which arrays have a gradient, or a few words on why none has. By default the float64 ones
    # among `inputs("float64")`, unless the row has no float dtype, assigns or is random.
    gradient: tuple[int, ...] | str | None = None
    # The highest order of that gradient.
    order: int = 2
    # `points()` gives float64 inputs at which the operator is smooth. By default, `inputs` with
    # each float64 array replaced by `smooth` values.
    points: Callable | None = None
    # The EDGES on which the oracle is no authority. There the modes must agree, and no more.
    #   empty, one, odd: every axis as long as the first input's first becomes 0, 1 or 37 long;
    #   nan: NaN and infinities in each float input; extreme: an integer dtype's limits.
    loose: tuple[str, ...] = ()
    # Each element of the result comes from the same element of the inputs, at any shape.
    pointwise: bool = False

    @property
    def name(self):
        return type(self.operator).__name__

    @property
    def dtype(self):
        """The one in which checks that take only one are made."""
        return "float32" if "float32" in self.dtypes else self.dtypes[0]


# The arguments of `row`.


@dataclasses.dataclass(frozen=True)
class Data:
    """A tensor argument: `make(dtype, seed)`, or `point(seed)` where the gradient is checked."""

    make: Callable
    point: Callable | None = None


def smooth(shape, seed=0):
    """Away from zero, whole numbers and ties, where functions have corners."""
    random = np.random.default_rng(seed)
    return np.array(random.uniform(0.55, 0.95, shape) * random.choice([-1, 1], shape))


def values(*shape):
    """Multiples of a quarter from -2 to 2, or integers from -8 to 8. Many tie."""
    return Data(functools.partial(sample, shape), functools.partial(smooth, shape))


def between(low, high, *shape):
    """Uniform, for an operator with a domain. They seldom tie."""
    return Data(lambda t, seed: np.random.default_rng(seed).uniform(low, high, shape).astype(t))


def positive(*shape):
    return between(0.25, 2, *shape)


def exactly(array):
    """These values, in the row's dtype."""
    return Data(lambda dtype, _: np.array(array).astype(dtype))


def indices(extent, *shape, dtype="int32"):
    """From 0 to `extent` - 1, with repeats, whatever the row's dtype."""
    return Data(lambda _, seed: np.random.default_rng(seed).integers(0, extent, shape, dtype))


def row(operator, oracle, *arguments, dtypes=F32, **options):
    """A Row from the arguments of a call, by default with a tolerance of 1e-5.

    A `Data` is a tensor, and so is a NumPy array, which keeps its dtype; either may be in a list.
    Anything else is a constant. The oracle gets the tensors alone, as a flat list of arrays, and
    `assigns` and `gradient` count in that list. `options` are the other fields of Row.
    """

    def is_tensor(item):
        return isinstance(item, Data | np.ndarray)

    def substituted(item, tensors):
        if isinstance(item, list | tuple):
            return type(item)(substituted(each, tensors) for each in item)
        return next(tensors) if is_tensor(item) else item

    def found(item):
        if isinstance(item, list | tuple):
            return [leaf for each in item for leaf in found(each)]
        return [item] if is_tensor(item) else []

    data = [x if isinstance(x, Data) else Data(lambda *_, x=x: x.copy()) for x in found(arguments)]

    def inputs(dtype):
        return [np.asarray(x.make(dtype, seed)) for seed, x in enumerate(data)]

    def points():
        pairs = enumerate(zip(data, inputs("float64"), strict=True))
        return [x.point(seed) if x.point else made for seed, (x, made) in pairs]

    def call(operator, *tensors):
        return operator(*substituted(arguments, iter(tensors)))

    defaults = {"call": call, "points": points, "tolerance": 0 if "ulps" in options else 1e-5}
    return Row(operator, oracle, dtypes, inputs, **defaults | options)


def on_block(operator, oracle, *constants, ulps=0, **options):
    """Of one tensor of shape (3, 5, 7), and then `constants`. Exact by default."""
    return row(operator, oracle, values(3, 5, 7), *constants, ulps=ulps, **options)


# Pointwise operators, at the values where arithmetic goes wrong. `domain` is an interval in which
# the operator is smooth; a binary one may have one for each input.


def _pointwise(operator, oracle, dtypes, inputs, shapes, domain=None, **options):
    def points():
        if domain is None:
            return [smooth(shape, seed) for seed, shape in enumerate(shapes)]
        pairs = enumerate(zip(np.broadcast_to(domain, (len(shapes), 2)), shapes, strict=True))
        return [between(*ends, *shape).make("float64", seed) for seed, (ends, shape) in pairs]

    return Row(operator, oracle, dtypes, inputs, **{"points": points, "pointwise": True} | options)


def each_extreme(dtype):
    return [extremes(dtype)]


def each_pair(dtype):
    return [extremes(dtype)[:, None], extremes(dtype)]


def unary(operator, oracle, dtypes, ulps=0, **options):
    """The oracle computes in the dtype itself, or in float32 for half precision."""
    return _pointwise(
        operator, widened(oracle), dtypes, each_extreme, [(3, 4)], ulps=ulps, **options
    )


def function(operator, oracle, dtypes=FLOATS, ulps=4, **options):
    """The oracle computes in the widest float. `test_accuracy.py` covers the whole range."""
    return _pointwise(
        operator, precisely(oracle), dtypes, each_extreme, [(3, 4)], ulps=ulps, **options
    )


def binary(operator, oracle, dtypes, ulps=0, **options):
    return _pointwise(
        operator, widened(oracle), dtypes, each_pair, [(2, 1, 4), (3, 1)], ulps=ulps, **options
    )


# The `inputs` and `call` of a Row that is written in full.


def shaped(*shapes):
    return lambda dtype: [sample(shape, dtype, seed) for seed, shape in enumerate(shapes)]


def given(*constants):
    """Passes these after the tensors."""
    return lambda operator, *inputs: operator(*inputs, *constants)


def as_tuple(operator, *inputs):
    return operator(inputs)


# Oracles.


class _Lazy:
    """A library's function, imported when it is first called. Without it, the test is skipped."""

    def __init__(self, module, *path):
        self._module, self._path = module, path

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return _Lazy(self._module, *self._path, name)

    def __call__(self, *args, **kwargs):
        target = functools.reduce(getattr, self._path, pytest.importorskip(self._module))
        return target(*args, **kwargs)


# These only call: for a constant, such as a dtype, use a tensor's method or attribute.
torch, F = _Lazy("torch"), _Lazy("torch.nn.functional")
special, linalg = _Lazy("scipy.special"), _Lazy("scipy.linalg")


def in_float64(compute):
    """Computes on 64-bit floats. Float results are rounded to the first float input's precision."""

    def oracle(*arrays):
        inexact = [x.dtype for x in arrays if x.dtype.name in FLOATS + COMPLEX]
        real = np.empty(0, inexact[0] if inexact else np.float32).real.dtype

        def wide(x):
            name = x.dtype.name
            return x.astype(float if name in FLOATS else complex if name in COMPLEX else name)

        def narrow(y):
            if isinstance(y, tuple | list):
                return tuple(map(narrow, y))
            y = np.asarray(y)
            if y.dtype.kind == "c":
                return y.astype(np.complex128 if real == np.float64 else np.complex64)
            return y.astype(real) if y.dtype.kind == "f" else y

        return narrow(compute(*map(wide, arrays)))

    return oracle


def in_torch(compute, integers="int32"):
    """As `in_float64`, on PyTorch's tensors. Integers go in as int64 and come out as `integers`."""

    def to_torch(x):
        return torch.from_numpy(np.array(x, np.int64 if x.dtype.kind in "iu" else None, order="C"))

    def to_numpy(y):
        if isinstance(y, tuple | list):
            return tuple(map(to_numpy, y))
        y = y.detach().resolve_conj().numpy()
        return y.astype(integers) if y.dtype.kind == "i" else y

    return in_float64(lambda *arrays: to_numpy(compute(*map(to_torch, arrays))))


def pullback(forward, count=None):
    """For `in_torch`: (dy, *inputs) to the gradients of the first `count` inputs of `forward`."""

    def compute(dy, *inputs):
        wanted = [x.requires_grad_() for x in inputs[:count] if x.is_floating_point()]
        gradients = torch.autograd.grad(forward(*inputs), wanted, dy)
        return gradients if len(gradients) > 1 else gradients[0]

    return compute
