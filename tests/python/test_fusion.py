"""Random pointwise graphs: fused, one operator at a time, and in NumPy, all to the same values."""

import numpy as np
import pytest
from support import INF, NAN, assert_same, compiled, eager, sample

from mindspore import ops

# name: (how many inputs, in Porcini, in NumPy)
STEPS = {
    "add": (2, ops.add, np.add),
    "subtract": (2, ops.sub, np.subtract),
    "multiply": (2, ops.mul, np.multiply),
    "divide": (2, ops.div, np.divide),
    "maximum": (2, ops.maximum, np.maximum),
    "minimum": (2, ops.minimum, np.minimum),
    "negate": (1, ops.neg, np.negative),
    "root": (1, lambda x: ops.sqrt(abs(x)), lambda x: np.sqrt(abs(x))),
    "floor": (1, ops.floor, np.floor),
    "scale": (1, lambda x: 2 - x * 0.5, lambda x: 2 - x * 0.5),
    "choose": (3, lambda x, y, z: ops.select(x < y, z, x), lambda x, y, z: np.where(x < y, z, x)),
    "count": (
        3,
        lambda x, y, z: ops.logical_and(x >= y, x != z).astype(x.dtype),
        lambda x, y, z: ((x >= y) & (x != z)).astype(x.dtype),
    ),
    "as an integer": (
        2,
        lambda x, y: (x > y).astype("int32").astype(x.dtype) + y,
        lambda x, y: (x > y).astype(x.dtype) + y,
    ),
    "reverse": (1, lambda x: x[..., ::-1], lambda x: x[..., ::-1]),
    "less its maximum": (1, lambda x: x - x.max(-1, keepdims=True), None),
    "less the least": (1, lambda x: x - x.min(0, keepdims=True), None),
}


def evaluate(program, side, *inputs):
    """Gives the last few values, whether one is positive, and exact sums both ways."""
    values = list(inputs)
    for name, picks in program:
        _, *functions = STEPS[name]
        values.append((functions[side] or functions[0])(*(values[i] for i in picks)))
    is_positive = values[-1] + inputs[0] > 0
    signs = is_positive.astype("float32") * 2 - 1
    return (*values[-3:], is_positive, signs.sum(0), signs.sum(-1))


@pytest.mark.parametrize("seed", range(120))
def test_a_random_graph(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(1, 90), random.choice([3, 16, 21, 64, 127, 255, 4500])
    dtype = "float16" if seed % 4 == 0 else "float32"
    shapes = (rows, columns), (rows, columns), (1, columns), (rows, 1), (1, 1)
    inputs = [sample(shape, dtype, seed + i) for i, shape in enumerate(shapes)]
    inputs[1].flat[random.integers(0, rows * columns, 3)] = NAN, INF, -INF

    program = []
    for count in range(len(inputs), len(inputs) + random.integers(1, 25)):
        name = random.choice(list(STEPS))
        recent = np.maximum(count - random.geometric(0.3, STEPS[name][0]), 0)
        program.append((name, recent))
    with np.errstate(all="ignore"):
        want = evaluate(program, 1, *inputs)
    for runner in eager, compiled:
        assert_same(runner(lambda *tensors: evaluate(program, 0, *tensors), *inputs), want)
