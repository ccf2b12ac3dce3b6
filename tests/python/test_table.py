"""All that follows from a row of the operator table. `table/row.py` says how to write one."""

import numpy as np
import pytest
from support import (
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    REFUSALS,
    assert_same,
    compiled,
    eager,
    leaves,
    run,
    sample,
)
from table import BROKEN, FAMILIES, TABLE
from table._checks import as_function, assert_close
from table.row import smooth

import mindspore as ms
from mindspore import Tensor, context, ops

ALL_INPUTS = ops.GradOperation(get_all=True)


# These families are close to the primitives, so their rows run on the CUDA double in every dtype.
BASIC = ("arithmetic", "functions", "indexing", "joining", "reductions", "shapes")


def case(row, variant, on_device):
    marks = [pytest.mark.device] if on_device else []
    return pytest.param(row, variant, id=f"{row.name}-{variant}", marks=marks)


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda row: row.name)


def operators():
    """The classes that compute, without their old names."""
    classes = [kind for kind in vars(ops.operations).values() if isinstance(kind, type)]
    homes = ("._registered", "._host", "._dynamic", "._csr", "._matching")
    return [x for x in classes if x.__base__ not in classes and x.__module__.endswith(homes)]


def test_every_family_imports():
    for error in BROKEN.values():
        raise error


@pytest.mark.parametrize("kind", operators(), ids=lambda kind: kind.__name__)
def test_has_a_row(kind):
    assert any(isinstance(row.operator, kind) for row in TABLE), "add one in tests/python/table"


# Values.


def expected(row, arrays):
    with np.errstate(all="ignore"):
        return row.oracle(*(x.copy() for x in arrays))


def check(row, arrays, stored=lambda x: x, prepare=lambda x: x):
    assert row.oracle or row.holds, "a row needs an oracle, or something that holds"
    exact = not (row.random or row.tolerance)
    for runner in [run] if exact else [eager, compiled]:
        got, others = runner(as_function(row, prepare), *(stored(x).copy() for x in arrays))
        assert_same(others, tuple(x for i, x in enumerate(arrays) if i not in row.assigns))
        if row.oracle:
            assert_close(row, got, expected(row, arrays))
        if row.holds:
            assert np.all(row.holds(got, *arrays)), f"it does not hold of {got!r}"


@pytest.mark.parametrize(
    ("row", "dtype"),
    [
        case(row, dtype, dtype == row.dtype or family in BASIC)
        for family, rows in FAMILIES.items()
        for row in rows
        for dtype in row.dtypes
    ],
)
def test_value(row, dtype):
    check(row, row.inputs(dtype))


@each([row for row in TABLE if any(x.ndim > 1 for x in row.inputs(row.dtype))])
def test_transposed_inputs(row):
    check(row, row.inputs(row.dtype), stored=lambda x: x.T, prepare=lambda x: x.T)


@each([row for row in TABLE if row.pointwise and row.dtype == "float32"])
def test_pointwise_at_any_size(row):
    count = len(row.inputs("float32"))
    for shape in (), (1,), (0,), (2, 0, 3), (1031,):
        check(row, [sample(shape, "float32", seed) for seed in range(count)])


# Edges.


def resized(arrays, extent):
    """Every axis as long as the first input's first is cut, or repeated, to `extent`."""
    old = next((len(x) for x in arrays if x.ndim), 0)

    def resize(x):
        for axis in np.flatnonzero(np.array(x.shape) == old):
            x = x.take(np.arange(extent), axis, mode="wrap")
        return x

    fits = old and all(x.shape.count(old) <= 2 for x in arrays)
    return [[resize(x) for x in arrays]] if fits else []


def spoiled(arrays, wanted, items):
    """For each array that is `wanted`, the inputs with `items` scattered in that one."""
    for position, x in enumerate(arrays):
        if wanted(x):
            changed = x.copy()
            changed.flat[np.linspace(0, x.size - 1, len(items)).astype(int)] = items
            yield [*arrays[:position], changed, *arrays[position + 1 :]]


def with_limits(row, dtype):
    # An input that is an integer in every dtype is an index or a size, and so may a scalar be.
    arrays, limits = row.inputs(dtype), np.iinfo(dtype)
    pairs = zip(arrays, row.inputs("float64"), strict=True)
    data = {id(x) for x, other in pairs if x.size > 1 and x.dtype != other.dtype}
    return spoiled(arrays, lambda x: id(x) in data, np.array([limits.min, limits.max], dtype))


def edges(row):
    """Pairs of an edge's name and inputs."""
    arrays = row.inputs(row.dtype)
    found = {name: resized(arrays, n) for name, n in (("empty", 0), ("one", 1), ("odd", 37))}
    found["nan"] = spoiled(arrays, lambda x: x.size and x.dtype.name in FLOATS, [INF, NAN, -INF])
    found["index"] = spoiled(arrays, lambda x: x.size and x.dtype.kind == "i", [-1, -999, 999])
    for dtype in [dtype for dtype in row.dtypes if dtype in INTEGERS][:1]:
        found["extreme"] = with_limits(row, dtype)
    return [(name, inputs) for name, variants in found.items() for inputs in variants]


def outcome(runner, row, arrays):
    """The results, or the class of the error, which must name the operator."""
    try:
        return runner(as_function(row), *(x.copy() for x in arrays))[0]
    except REFUSALS as error:
        if row.operator.name not in str(error):
            raise
        return type(error)


def check_edge(row, arrays, with_oracle):
    got, in_graph = outcome(eager, row, arrays), outcome(compiled, row, arrays)
    if isinstance(got, type) or isinstance(in_graph, type):
        assert got is in_graph, "the modes disagree"
    elif not row.random:
        assert_close(row, in_graph, got)
        if with_oracle:
            try:
                want = expected(row, arrays)
            except Exception:  # The oracle refuses, which leaves the edge open.
                return
            assert_close(row, got, want)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
@each([row for row in TABLE if not row.pointwise and row.inputs(row.dtype)])
def test_edges(row):
    for name, arrays in edges(row):
        try:
            check_edge(row, arrays, row.oracle and name not in (*row.loose, "index"))
        except AssertionError as error:
            hint = "If the oracle is no authority there, name the edge in the row's `loose`."
            raise AssertionError(f"At the edge {name!r}: {error}\n{hint}") from error


# Gradients.


def points(row):
    if row.points:
        return [np.asarray(x) for x in row.points()]
    arrays = enumerate(row.inputs("float64"))
    return [smooth(x.shape, seed) if x.dtype == np.float64 else x for seed, x in arrays]


def differentiable(row):
    """The positions of the inputs that have a gradient."""
    if row.gradient is not None:
        return () if isinstance(row.gradient, str) else row.gradient
    if row.assigns or row.random or not set(row.dtypes) & set(FLOATS):
        return ()
    return tuple(i for i, x in enumerate(points(row)) if x.dtype == np.float64)


DIFFERENTIABLE = [row for row in TABLE if differentiable(row)]
FIRST_DIFFERENTIABLE = {row.name: row for row in reversed(DIFFERENTIABLE)}


def energy(function):
    """A scalar that weighs every output element differently, and is not linear in them."""

    def total(*inputs):
        outputs = [y.astype(ms.float64) for y in leaves(function(*inputs))]
        return sum((ops.sin(y) * Tensor(smooth(y.shape, 7))).sum() for y in outputs)

    return total


def slope(function, inputs, position, direction, step=1e-6):
    def at(distance):
        moved = np.asarray(inputs[position] + distance * direction)
        return eager(function, *inputs[:position], moved, *inputs[position + 1 :])

    return (at(step) - at(-step)) / (2 * step)


@pytest.mark.parametrize(
    ("row", "order"),
    [
        case(row, order, order == 1 and row is FIRST_DIFFERENTIABLE[row.name])
        for row in DIFFERENTIABLE
        for order in range(1, row.order + 1)
    ],
)
def test_gradient(row, order):
    """Against finite differences, along a random direction in each input."""
    context.set_context(mode=context.PYNATIVE_MODE)
    arrays, positions = points(row), differentiable(row)

    def function(*varied):
        tensors = dict(enumerate(map(Tensor, arrays))) | dict(zip(positions, varied, strict=True))
        return as_function(row)(*tensors.values())[0]

    total = energy(function if order == 1 else ALL_INPUTS(energy(function)))
    inputs = [arrays[i] for i in positions]
    gradients = eager(ALL_INPUTS(total), *inputs)
    for got, in_graph in zip(gradients, compiled(ALL_INPUTS(total), *inputs), strict=True):
        np.testing.assert_allclose(in_graph, got, rtol=1e-9, atol=1e-11)
    for position, (x, got) in enumerate(zip(inputs, gradients, strict=True)):
        assert (got.shape, got.dtype) == (x.shape, x.dtype)
        direction = smooth(x.shape, 11)
        want = slope(total, inputs, position, direction)
        assert np.isfinite(want), "give the row points at which the operator is smooth"
        error = 1e-7 + 1e-5 * np.linalg.norm(got)
        assert (got * direction).sum() == pytest.approx(want, abs=error), f"{positions[position]=}"
