"""Every strategy is either legal, and gives the one-device result, or refused with its reason."""

import itertools
import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from support import NAN, Apply, as_arrays, as_tensors, assert_same, boxes, eager, f32, ramp, sample
from table import TABLE
from table._checks import as_function, assert_close

import porcini
from mindspore import context, ops
from mindspore.common._compiler import Call

RANKS = 8
COUNTS = (1, 2, 4, 8)


@pytest.fixture(autouse=True)
def eight_ranks():
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=RANKS)


def simulated(function, *inputs):
    return as_arrays(porcini.simulate(Apply(function), *map(as_tensors, inputs)))


class Case(NamedTuple):
    """`dimensions` is as in an einsum: equal letters are cut alike, and a '-' is never cut."""

    make: Callable
    dimensions: str
    inputs: list


def tied(*shape):
    x = sample(shape) // 1
    x.flat[5::11] = NAN
    return x


CASES = {
    "IOU": Case(ops.IOU, "n-,m-", [boxes(32), boxes(16, seed=1)]),
    "CheckValid": Case(ops.CheckValid, "n-,-", [boxes(32), f32([200, 300, 1.5])]),
    "Concat-0": Case(lambda: ops.Concat(0), "-a,-a", [[ramp(8, 8), -ramp(16, 8)]]),
    "Concat-1": Case(lambda: ops.Concat(1), "a-b,a-b", [[ramp(8, 2, 8), -ramp(8, 4, 8)]]),
    "Stack-0": Case(lambda: ops.Stack(0), "a,a,a", [[ramp(8), -ramp(8), ramp(8) * 2]]),
    "Stack-1": Case(lambda: ops.Stack(1), "ab,ab", [[ramp(8, 8), -ramp(8, 8)]]),
    "Unstack-0": Case(lambda: ops.Unstack(0), "-ab", [ramp(2, 8, 8)]),
    "Unstack-2": Case(lambda: ops.Unstack(-1), "ab-", [ramp(8, 8, 2)]),
    "ArgMaxWithValue-0": Case(lambda: ops.ArgMaxWithValue(0, True), "ab", [tied(8, 16)]),
    "ArgMaxWithValue-1": Case(lambda: ops.ArgMaxWithValue(1), "abc", [tied(8, 8, 8)]),
    "ArgMinWithValue-1": Case(lambda: ops.ArgMinWithValue(-1), "ab", [tied(16, 8)]),
}


def strategies(case):
    each_input = [itertools.product(COUNTS, repeat=len(x)) for x in case.dimensions.split(",")]
    return itertools.product(*each_input)


def is_legal(case, strategy):
    pieces = {"-": 1}
    cuts = zip(case.dimensions.replace(",", ""), itertools.chain(*strategy), strict=True)
    agree = all(pieces.setdefault(letter, count) == count for letter, count in cuts)
    return agree and RANKS % math.prod(pieces.values()) == 0


@pytest.mark.parametrize("name", CASES)
def test_every_legal_strategy_gives_the_one_device_result(name):
    case = CASES[name]
    want = eager(case.make(), *case.inputs)
    legal = [strategy for strategy in strategies(case) if is_legal(case, strategy)]
    assert len(legal) >= len(COUNTS)
    for strategy in legal:
        assert_same(simulated(case.make().shard(strategy), *case.inputs), want)


@pytest.mark.parametrize("name", CASES)
def test_every_other_strategy_is_refused(name):
    case = CASES[name]
    inputs = as_tensors(case.inputs)
    message = rf"(?s){case.make().name} at .*dimension \d of '.+' cannot be cut into \d pieces: \w+"
    for strategy in strategies(case):
        if not is_legal(case, strategy):
            with pytest.raises(RuntimeError, match=message):
                porcini.plan(Apply(case.make().shard(strategy)), *inputs)


@pytest.mark.parametrize(
    ("name", "strategy", "reason"),
    [
        ("IOU", ((1, 1), (1, 2)), "dimension 1 of 'gt_boxes' .* one rank must hold them all"),
        ("IOU", ((4, 1), (4, 1)), "dimension 0 of 'gt_boxes' .* makes 16 tiles"),
        ("IOU", ((3, 1), (1, 1)), "dimension 0 of 'anchor_boxes' .* extent, 32, is not a multiple"),
        ("IOU", ((16, 1), (1, 1)), "the 8 devices are not a multiple"),
        ("IOU", ((0, 1), (1, 1)), "entries are 1 or more"),
        ("IOU", ((2, 1),), "1 tuples; expected 2"),
        ("IOU", ((2,), (1, 1)), r"\(2,\) for 'anchor_boxes'; expected an entry for each dimension"),
        ("Concat-0", ((2, 1), (2, 1)), r"dimension 0 of 'input_x\[0\]' .* joined along it"),
        ("Concat-0", ((1, 2), (1, 4)), r"lines up with dimension 1 of 'input_x\[0\]'"),
    ],
)
def test_the_reason_for_a_refusal(name, strategy, reason):
    with pytest.raises(RuntimeError, match=f"{re.escape(str(strategy))}: .*{reason}"):
        simulated(CASES[name].make().shard(strategy), *CASES[name].inputs)


@pytest.mark.parametrize(
    "strategy", [[(1, 1)], (1, 1), ([1, 1],), ((1.0, 1),), ((True, 1),)], ids=str
)
def test_a_strategy_is_a_tuple_of_tuples_of_ints(strategy):
    with pytest.raises(TypeError, match="expected a tuple of tuples of ints"):
        ops.Neg().shard(strategy)


@pytest.mark.parametrize("parallel_mode", ["semi_auto_parallel", "auto_parallel"])
@pytest.mark.parametrize(
    "row",
    [row for row in TABLE if row.dtype == "float32" and not (row.pointwise or row.random)],
    ids=lambda row: row.operator.name,
)
def test_operators_with_no_strategy(row, parallel_mode):
    function, inputs = as_function(row), row.inputs("float32")
    if Call(function, as_tensors(inputs)).graph().function is None:
        pytest.skip("Python reads the data, so there is no one graph to cut")
    # Most of the table's inputs have an extent of 3.
    context.set_auto_parallel_context(parallel_mode=parallel_mode, device_num=3)
    assert_close(row, simulated(function, *inputs), eager(function, *inputs))


@pytest.mark.parametrize(
    ("operator", "strategy", "inputs"),
    [
        (ops.Sub, ((2, 1, 4), (1, 4)), [ramp(4, 1, 8), ramp(3, 8)]),
        (ops.Mul, ((2, 4), ()), [ramp(4, 8), 3]),
        (ops.Sub, ((2, 4), (2, 4)), [3, ramp(4, 8)]),
        (ops.ReduceSum, ((2, 4),), [ramp(4, 8)]),
        (ops.ReduceMean, ((2, 4),), [ramp(4, 8), 1]),
        (ops.ReduceProd, ((4, 2),), [sample((4, 8)), 0]),
        (ops.ReduceMax, ((1, 8),), [tied(4, 8), 1]),
        (ops.ReduceAny, ((2, 2),), [sample((4, 2), "bool"), 1]),
        (ops.Argmin, ((1, 8),), [tied(4, 8)]),
        (ops.Transpose, ((2, 4),), [ramp(4, 8), (1, 0)]),
        (ops.Reshape, ((4, 1),), [ramp(8, 6), (4, 12)]),
        (ops.Tile, ((8, 1),), [ramp(8, 3), (1, 2)]),
        (ops.Slice, ((4, 1),), [ramp(4, 8), (0, 2), (4, 3)]),
        (ops.Gather, ((1, 2), (4,)), [ramp(5, 4), np.array([4, 0, -1, 9]), 0]),
        (ops.Neg, ((4, 2),), [ramp(0, 2)]),
    ],
)
def test_other_operators_with_a_strategy(operator, strategy, inputs):
    assert_same(simulated(operator().shard(strategy), *inputs), eager(operator(), *inputs))


CUBE_CUTS = [cuts for cuts in itertools.product(COUNTS, repeat=3) if math.prod(cuts) <= RANKS]


def random_step(random):
    """A function from a cube to a cube, whose operators have random strategies."""
    first, second = (CUBE_CUTS[i] for i in random.integers(len(CUBE_CUTS), size=2))
    axis, order = int(random.integers(3)), tuple(random.permutation(3).tolist())
    folded = (*second[:axis], 1, *second[axis + 1 :])
    steps = [
        lambda x: ops.Sub().shard((second, second))(x, ops.Transpose().shard((first,))(x, order)),
        lambda x: ops.Sub().shard((second, folded))(
            x, ops.ReduceMax(True).shard((first,))(x, axis)
        ),
        lambda x: x + ops.ArgMaxWithValue(axis, True).shard((first,))(x)[0],
        lambda x: ops.Neg().shard((first,))(x)[::-1],
    ]
    return steps[random.integers(len(steps))]


@pytest.mark.parametrize("seed", range(20))
def test_chains_of_operators_whose_strategies_differ(seed):
    random = np.random.default_rng(seed)
    steps = [random_step(random) for _ in range(4)]

    def chain(x):
        for step in steps:
            x = step(x)
        return x

    x = sample((8, 8, 8), seed=seed)
    assert_same(simulated(chain, x), eager(chain, x))
