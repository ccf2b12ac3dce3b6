"""Where tiles lie, which strategies are chosen, and what one rank sees."""

import numpy as np
import pytest
from support import Apply, assert_same, boxes, output_of, ramp

import porcini
from mindspore import Parameter, Tensor, context, nn, ops, parallel
from mindspore.common.api import _cell_graph_executor

pytestmark = pytest.mark.filterwarnings("ignore:.*Every rank is simulated")

ANCHORS, TRUTHS = Tensor(boxes(32)), Tensor(boxes(64, seed=1))


@pytest.fixture(autouse=True)
def eight_ranks():
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=8)


def flagged(function, training=False):
    net = Apply(function).set_train(training)
    net.set_auto_parallel()
    return net


def on_each_rank(net, *inputs):
    for rank in range(context.get_auto_parallel_context("device_num")):
        context.set_auto_parallel_context(global_rank=rank)
        yield rank, net(*inputs)


def strategies(function, *inputs):
    return [choice.strategy for choice in porcini.plan(Apply(function), *inputs).choices]


@pytest.mark.usefixtures("mode")
def test_the_tiles_of_iou():
    context.set_auto_parallel_context(full_batch=True)
    whole = ops.IOU()(ANCHORS, TRUTHS)
    net = flagged(ops.IOU().shard(((2, 1), (4, 1))), training=True)
    for rank, tile in on_each_rank(net, ANCHORS, TRUTHS):
        assert_same(tile, whole[16 * (rank % 4) :, 16 * (rank // 4) :][:16, :16])


def test_neighbours_hold_the_copies():
    context.set_auto_parallel_context(full_batch=True)
    net = flagged(ops.Neg().shard(((2, 2),)), training=True)
    tiles = [int(tile[0]) for _, tile in on_each_rank(net, Tensor(-ramp(2, 2)))]
    assert tiles == [0, 0, 1, 1, 2, 2, 3, 3]


def test_each_rank_passes_and_gets_its_own_batch():
    x = ramp(2, 4)
    net = flagged(lambda x: (ops.Neg().shard(((1, 4),))(x), x.sum()))
    for _, results in on_each_rank(net, Tensor(x)):
        assert_same(results, (-x, 8 * x.sum()))


def test_with_full_batch_each_rank_gets_everything():
    context.set_auto_parallel_context(full_batch=True, global_rank=5)
    assert_same(flagged(ops.Neg().shard(((2, 4),)))(Tensor(ramp(2, 4))), -ramp(2, 4))


def test_a_dataset_strategy_says_what_each_rank_passes():
    context.set_auto_parallel_context(dataset_strategy=((1, 2),))
    net = flagged(lambda x: ops.ReduceSum().shard(((1, 2),))(x, 1))
    assert_same(net(Tensor(ramp(3, 2))), 2 * ramp(3, 2).sum(1))
    with pytest.raises(RuntimeError, match="'dataset_strategy'"):
        net(Tensor(ramp(3)))


def test_simulating_in_place_of_real_ranks_warns_once():
    program = """
        import warnings
        from mindspore import Tensor, context, nn
        context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=2)
        net = nn.SequentialCell()
        net.set_auto_parallel()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            net(Tensor([1])), net(Tensor([1, 2]))
        print([(each.filename, "simulated" in str(each.message)) for each in caught])
    """
    assert output_of(program) == "[('<string>', True)]\n"


def test_strategies_count_only_for_a_flagged_cell_in_a_mode_that_partitions():
    illegal, x = ops.Neg().shard(((3,),)), Tensor(ramp(8))
    assert_same(Apply(illegal)(x), -ramp(8))
    with pytest.raises(RuntimeError, match="cannot be cut into 3"):
        _cell_graph_executor.compile(flagged(illegal), x)
    context.set_auto_parallel_context(parallel_mode="data_parallel")
    assert_same(flagged(illegal)(x), -ramp(8))


def test_the_rank_is_one_of_the_devices():
    with pytest.raises(ValueError, match="rank is 8; expected from 0 to 7"):
        porcini.plan(ops.Neg(), ANCHORS).program(8)
    context.set_auto_parallel_context(global_rank=8)
    with pytest.raises(RuntimeError, match="'global_rank' is 8"):
        flagged(ops.Neg())(ANCHORS)


def test_sharded_parameters_are_read_and_written():
    weight, x = Parameter(ramp(8, 4)), ramp(8, 4) + 1
    multiply, update = ops.Mul().shard(((2, 4), (2, 4))), ops.AssignAdd().shard(((8, 1), (8, 1)))
    net = Apply(lambda x: update(weight, multiply(weight, x)).sum(0))
    want = ramp(8, 4)
    for _ in range(2):
        want += want * x
        assert_same((porcini.simulate(net, Tensor(x)), weight), (want.sum(0), want))


def test_the_default_cuts_the_batch_as_far_as_it_divides():
    assert strategies(ops.Add(), ANCHORS, ANCHORS[:1]) == [((8, 1), (1, 1))]
    assert strategies(ops.Neg(), ANCHORS[:12]) == [((4, 1),)]
    assert strategies(ops.Unstack(0), ANCHORS) == [((1, 1),)]
    rows = Tensor(np.arange(8))
    assert strategies(lambda x, i: ops.gather(x, i, 0), ANCHORS, rows) == [((1, 1), (8,))]


@pytest.mark.parametrize(
    ("second", "collectives"),
    [
        (lambda x: ops.ReduceSum().shard(((8, 1),))(x, 1), set()),
        (lambda x: ops.ReduceSum().shard(((8, 1),))(x, 0), {"all_reduce"}),
        (ops.Neg().shard(((2, 1),)), {"all_gather"}),
        (ops.Neg().shard(((2, 4),)), {"all_to_all"}),
        (ops.Neg().shard(((1, 4),)), {"exchange"}),
    ],
)
def test_ranks_communicate_only_where_they_must(second, collectives):
    messages = porcini.plan(lambda x: second(x + 1), ANCHORS).memory(3).messages
    assert {each.collective for each in messages} == collectives


@pytest.mark.parametrize(
    ("out_strategy", "collective", "shape"),
    [(((2, 2),), "all_reduce", (16, 32)), (((4, 2),), "reduce_scatter", (8, 32))],
)
def test_an_out_strategy_says_how_the_sums_are_dealt_out(out_strategy, collective, shape):
    context.set_auto_parallel_context(full_batch=True)
    product = ops.MatMul().shard(((2, 2), (2, 2)), out_strategy)
    (message,) = porcini.plan(product, ANCHORS, TRUTHS.T).memory(0).messages
    assert message.collective == collective
    assert flagged(product, training=True)(ANCHORS, TRUTHS.T).shape == shape
    with pytest.raises(RuntimeError, match="only among its 2 copies"):
        porcini.plan(ops.MatMul().shard(((2, 2), (2, 2)), ((8, 2),)), ANCHORS, TRUTHS.T)


def test_a_plan_prints_each_call_with_its_source_line():
    plan = porcini.plan(Apply(lambda x: ops.IOU().shard(((2, 1), (4, 1)))(x, x)), ANCHORS)
    _, row = str(plan).splitlines()
    assert row.startswith(f"IOU       ((2, 1), (4, 1))  {__file__}:")


def test_auto_parallel_spreads_large_work_and_follows_a_given_strategy():
    context.set_auto_parallel_context(parallel_mode="auto_parallel", full_batch=True)
    x = Tensor(np.zeros((2048, 2048), np.float32))
    chosen = strategies(lambda x: ops.exp(ops.Neg().shard(((2, 4),))(x)), x)
    assert chosen == [((2, 4),), ((2, 4),)]
    ((cuts,),) = strategies(ops.Unstack(0), x.reshape(2, -1))
    assert cuts == (1, 8)


def test_auto_parallel_uses_every_device_unless_told_otherwise():
    context.set_auto_parallel_context(parallel_mode="auto_parallel")
    partial = ops.Neg().shard(((2, 1),))
    with pytest.raises(RuntimeError, match="2 tiles; expected 1 or 8"):
        strategies(partial, ANCHORS)
    parallel.set_algo_parameters(fully_use_devices=False)
    assert strategies(partial, ANCHORS) == [((2, 1),)]


def test_a_cell_can_be_kept_data_parallel_in_a_search():
    context.set_auto_parallel_context(parallel_mode="auto_parallel", full_batch=True)
    x = Tensor(np.zeros((8, 1024), np.float32))
    searched, kept = (nn.Dense(1024, 1024, "zeros", has_bias=False) for _ in range(2))
    kept.set_data_parallel()
    assert porcini.plan(searched, x).choices[0].strategy != ((8, 1), (1, 1))
    assert porcini.plan(kept, x).choices[0].strategy == ((8, 1), (1, 1))


def test_a_sharded_call_may_read_only_so_many_traced_values():
    def count_down(x):
        while x.sum() > 0:
            x = x - 1
        return x

    assert porcini.simulate(count_down, Tensor([3.0] * 8)).asnumpy().tolist() == [0] * 8
    with pytest.raises(NotImplementedError, match="more than 100 traced values"):
        porcini.simulate(count_down, Tensor([200.0] * 8))
