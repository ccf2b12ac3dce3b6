"""The search finds what an ILP solver finds, says when it cannot tell, and keeps to its memory."""

import itertools

import numpy as np
import pytest
from support import Apply

import porcini
from mindspore import Tensor, context, nn, ops, parallel
from mindspore.common._compiler import Call
from mindspore.parallel import _sharded
from mindspore.parallel._cost_model_context import set_cost_model_context


@pytest.fixture(autouse=True)
def searching():
    context.set_auto_parallel_context(parallel_mode="auto_parallel", device_num=8)


def zeros(*shape):
    return Tensor.from_numpy(np.zeros(shape, np.float32))


def least_by_ilp(counts, terms):
    """A 0 or 1 for each option of each decision, and a share for each pair of options in a term."""
    highs = pytest.importorskip("highspy").Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0.0)
    picks = [[highs.addBinary() for _ in range(count)] for count in counts]
    for options in picks:
        highs.addConstr(highs.qsum(options) == 1)
    summands = []
    for variables, costs in terms:
        entries = list(itertools.product(*(range(counts[each]) for each in variables)))
        shares = [highs.addVariable(0, 1) for _ in entries]
        summands += [cost * 1e6 * share for cost, share in zip(costs, shares, strict=True)]
        for i, variable in enumerate(variables):
            for option, pick in enumerate(picks[variable]):
                agreeing = (x for x, at in zip(shares, entries, strict=True) if at[i] == option)
                highs.addConstr(highs.qsum(agreeing) == pick)
    highs.minimize(highs.qsum(summands))
    return highs.getObjectiveValue() / 1e6


def tangle(seed, length, reach):
    """Each step reads two of the last `reach` values."""
    random = np.random.default_rng(seed)
    steps = [
        ops.MatMul(),
        ops.MatMul(transpose_a=True),
        ops.MatMul().shard(((1, 2), (2, 4))),
        ops.Add(),
        lambda x, y: ops.Softmax()(x) * y.T,
        lambda x, y: x - y.sum(0),
    ]
    drawn = [
        (steps[random.integers(len(steps))], random.integers(max(i - reach, 0), i))
        for i in range(2, length + 2)
    ]

    def function(*values):
        for step, other in drawn:
            values += (step(values[-1], values[other]),)
        return values[-1]

    return ops.GradOperation(get_all=True)(function)


@pytest.mark.parametrize("seed", range(8))
def test_the_cost_is_the_least_that_an_ilp_solver_finds(seed):
    x = zeros(*[512 << seed % 4] * 2)
    plan = _sharded.plan(Call(Apply(tangle(seed, 7, 4)), (x, x))).core
    assert plan.seconds == plan.least_seconds == pytest.approx(least_by_ilp(*plan.problem()))


def test_it_says_when_a_graph_is_too_tangled_for_a_proof():
    parallel.set_algo_parameters(fully_use_devices=False)
    context.set_auto_parallel_context(device_num=32)
    x = zeros(4096, 4096)
    plan = porcini.plan(Apply(tangle(0, 60, 60)), x, x)
    assert not plan.is_best
    assert plan.least_seconds < plan.seconds < 1.5 * plan.least_seconds
    assert "not proved" in str(porcini.explain(Apply(tangle(0, 60, 60)), x, x))


def perceptron_step(width):
    layers = [nn.Dense(width, width, "zeros", activation="relu") for _ in range(2)]
    loss = nn.WithLossCell(nn.SequentialCell(layers), nn.MSELoss())
    return nn.TrainOneStepCell(loss, nn.Momentum(loss.trainable_params(), 0.1, 0.9))


def weight_cuts(width, batch):
    x = zeros(batch, width)
    choices = porcini.plan(perceptron_step(width), x, x).choices
    return [max(each.strategy[1]) for each in choices if each.operator == "MatMul"]


def test_it_cuts_a_large_batch_or_else_large_weights():
    assert weight_cuts(width=64, batch=65536) == [1, 1]
    assert min(weight_cuts(width=2048, batch=8)) > 1


def test_a_memory_limit_buys_room_with_time():
    step, x = perceptron_step(256), zeros(512, 256)
    fastest = porcini.plan(step, x, x)
    set_cost_model_context(device_memory_capacity=(limit := fastest.memory(0).peak_bytes * 4 // 5))
    fitting = porcini.plan(step, x, x)
    assert fitting.memory(0).peak_bytes <= limit
    assert fitting.seconds > fastest.seconds


def test_a_plan_that_cannot_fit_says_what_does_not():
    set_cost_model_context(device_memory_capacity=100_000)
    x = zeros(8, 1024)
    with pytest.raises(
        RuntimeError, match=r"at most 100000.* of 524288, is the parameter '\S*weight'"
    ):
        porcini.plan(perceptron_step(1024), x, x)


@pytest.mark.parametrize(("strategy", "red"), [(((8, 1), (1, 1)), 0), (((2, 4), (4, 1)), 1)])
def test_the_page_marks_a_product_that_ranks_add_up(strategy, red, tmp_path):
    x = zeros(8, 8)
    porcini.explain(Apply(ops.MatMul().shard(strategy)), x, x).save(tmp_path / "plan.html")
    assert (tmp_path / "plan.html").read_text().count('class="moves"') == red


def test_the_page_shows_the_plan_and_escapes_the_users_text(tmp_path):
    step, x = perceptron_step(2048), zeros(8, 2048)
    step.weights[0].name = "<script>&"
    explanation = porcini.explain(step, x, x)
    explanation.save(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text()
    assert "&lt;script&gt;&amp;" in page
    assert "<script" not in page
    for words in "MatMul", "all_", f"{__file__}:", "2.0 MiB":
        assert words in page
        assert words in str(explanation)
