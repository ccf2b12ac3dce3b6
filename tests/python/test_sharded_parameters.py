"""Parameters that are made as slices, and the functions that cut and join them."""

import numpy as np
import pytest
from support import assert_same

import mindspore as ms
import porcini
from mindspore import Tensor, context, nn, ops
from mindspore.common import _recipes
from mindspore.common import initializer as init
from mindspore.common._compiler import Call
from mindspore.parallel import _sharded, _tensor, _utils
from mindspore.parallel._courses import Course
from mindspore.train import _entries, _slices, serialization


class Doubled(init.Normal):
    def _initialize(self, arr):
        super()._initialize(arr)
        arr[0] *= 2


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_recipes, "_BLOCK_ELEMENTS", 24)


def use(**settings):
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=4, **settings)


BY_BLOCKS = ["ones", 0.5, "normal", "uniform", "truncated_normal", "xavier_normal", "he_uniform"]
AT_ONCE = ["orthogonal", Doubled(), init.Constant(np.arange(16)[:, None])]


@pytest.mark.parametrize("how", [*BY_BLOCKS, init.VarianceScaling(), *AT_ONCE])
def test_a_partitioned_mode_changes_no_draw(how):
    def draws():
        ms.set_seed(3)
        first = ms.Parameter(init.initializer(how, (16, 8)))
        return first, first.clone(), first.clone("normal"), Tensor(np.random.rand(2))

    want = draws()
    use()
    got = draws()
    assert got[0]._is_deferred == (how not in AT_ONCE)
    for x, y in zip(got[::-1], want[::-1], strict=True):
        assert_same(x + 0, y.asnumpy())


def test_a_deferred_parameter_is_a_variable_of_its_own(mode):
    use()
    source = init.initializer("ones", (2, 2))
    first, second, third = (ms.Parameter(source) for _ in range(3))
    ms.ms_function(lambda: ops.assign_add(first, second))()
    third.set_data(init.initializer(3, (2, 2)))
    assert third._is_deferred
    for x, value in (source, 1), (first, 2), (second, 1), (third, 3):
        assert_same(x, np.full((2, 2), value, "float32"))


@pytest.mark.parametrize("strategy", [((1, 1), (4, 1)), ((1, 2), (2, 2)), ((4, 1), (1, 1))])
def test_neither_a_weight_nor_its_moments_is_built_whole(strategy, monkeypatch):
    ms.set_seed(0)
    whole = nn.Dense(8, 16, has_bias=False).weight.asnumpy()
    monkeypatch.setattr(_recipes.Recipe, "__call__", lambda _: pytest.fail("It was built whole."))
    use(
        enable_parallel_optimizer=True,
        parallel_optimizer_config={"parallel_optimizer_threshold": 0},
    )
    ms.set_seed(0)
    net = nn.Dense(8, 16, has_bias=False)
    net.matmul.shard(strategy)
    optimizer = nn.Adam(net.trainable_params())
    call = Call(nn.TrainOneStepCell(net, optimizer), [Tensor(np.ones((1, 8), "float32"))])
    planned = _sharded.plan_as_rank(call, True, Course())
    _sharded.hold_slices(planned, rank=2)
    (layout,) = (layout for each, layout in planned.parameters() if each is net.weight)
    assert_same(net.weight, whole[layout.tile(2)])
    assert net.weight.size == optimizer.moment2[0].size == whole.size // 4


def test_a_model_beyond_any_memory_is_planned(monkeypatch):
    monkeypatch.undo()
    use()
    net = nn.Dense(2**16, 2**21, "zeros", has_bias=False)
    net.matmul.shard(((1, 1), (4, 1)))
    plan = porcini.plan(net, Tensor(np.zeros((4, 2**16), "float32")))
    assert plan.memory(0).parameter_bytes == 2**37


def test_the_group_file_names_the_ranks_with_the_same_slices(tmp_path):
    use(global_rank=3, group_ckpt_save_file=str(tmp_path / "group.pb"))
    net = nn.Dense(8, 16)
    net.matmul.shard(((2, 1), (2, 1)))
    net.set_auto_parallel()
    net.compile(Tensor(np.ones((4, 8), "float32")))
    assert ms.restore_group_info_list(tmp_path / "group.pb") == [1, 3]
    with pytest.raises(ValueError, match="not a group file"):
        ms.restore_group_info_list(__file__)


@pytest.mark.parametrize("tensor_map", [[0, 1], [1, -1], [-1, 0]])
def test_the_ranks_slices_join_to_the_whole(tensor_map):
    whole, slices = np.arange(36).reshape(6, 6), []
    for rank in range(6):
        context.set_auto_parallel_context(device_num=6, global_rank=rank)
        slices.append(_tensor._load_tensor(Tensor(whole), [2, 3], tensor_map))
    assert_same(_tensor._reshape_param_data(ops.concat(slices), [2, 3], tensor_map), whole)


def test_a_ranks_place_in_the_global_batch_and_in_saved_slices():
    use(global_rank=3)
    batch, scale = _utils._to_full_tensor(Tensor([[1, 2]]), 3, 1, 4.0)
    assert_same(batch, np.array([[0, 0], [1, 2], [0, 0]]))
    assert scale == 4
    saved = {name: ([2, 2], [1, -1]) for name in "ab"}
    needed = _utils._infer_rank_list(saved, {"a": ([2, 2], [0, -1]), "b": ([4], [-1, 0])})
    assert needed == {"a": ([2], True), "b": ([0, 2], False)}


def by_hand(name, runs):
    table = nn.EmbeddingLookup(16, 8)
    table.gatherv2.shard(((4, 1), (1, 4))).add_prim_attr(name, runs)
    return table


@pytest.mark.parametrize(
    ("make", "tile"),
    [
        (lambda: nn.EmbeddingLookup(16, 8), [16, 8]),
        (lambda: nn.EmbeddingLookup(16, 8, slice_mode="table_row_slice"), [4, 8]),
        (lambda: nn.EmbeddingLookup(16, 8, slice_mode="table_column_slice"), [16, 2]),
        (lambda: by_hand("manual_split", (1, 2, 3, 10)), [4, 8]),
        (lambda: by_hand("manual_split_with_offset", ((1, 0), (2, 1), (3, 3), (10, 6))), [4, 8]),
    ],
)
def test_the_ways_to_cut_a_table(make, tile):
    use()
    table, indices = make(), np.array([[0, 2, 4, 15]] * 4, "int32")
    table.set_auto_parallel()
    table.compile(Tensor(indices))
    assert table.parameter_layout_dict["embedding_table"][2] == tile
    assert_same(porcini.simulate(table, Tensor(indices)), table.embedding_table.asnumpy()[indices])


def holding(rank, strategy, seed=0, file=""):
    """A network as that rank of four holds it."""
    use(global_rank=rank, strategy_ckpt_save_file=str(file))
    ms.set_seed(seed)
    net = nn.SequentialCell([nn.Dense(8, 8, has_bias=False) for _ in range(3)])
    for layer in net:
        layer.matmul.shard(strategy)
    call = Call(net, [Tensor(np.ones((1, 8), "float32"))])
    _sharded.hold_slices(_sharded.plan_as_rank(call, True, Course()), rank)
    return net


def test_saved_slices_are_cut_anew_without_the_whole(tmp_path, monkeypatch):
    ms.set_seed(1)
    want, files = nn.Dense(8, 8).weight.asnumpy(), [tmp_path / f"{i}.ckpt" for i in range(4)]
    for rank, file in enumerate(files):
        ms.save_checkpoint(holding(rank, ((1, 1), (4, 1)), 1, tmp_path / "cuts"), file, False)
    net = holding(3, ((1, 2), (2, 2)))
    sizes, restore = [], serialization.restore

    def watched(parameters, saved, strict):
        sizes.extend(x.size for x in saved.values())
        return restore(parameters, saved, strict)

    monkeypatch.setattr(serialization, "restore", watched)
    ms.load_distributed_checkpoint(net, files, train_strategy_filename=tmp_path / "cuts")
    assert sizes == [want.size // 4] * 3
    assert_same(net[0].weight, want[4:, 4:])
    with pytest.raises(ValueError, match="a slice from each of 4 ranks"):
        ms.load_distributed_checkpoint(net, files[1:], train_strategy_filename=tmp_path / "cuts")


def test_saving_writes_each_whole_parameter_before_it_gathers_the_next(tmp_path, monkeypatch):
    net, events = holding(0, ((1, 1), (4, 1))), []
    monkeypatch.setattr(_slices, "all_reduce", lambda x, _: events.append("gather") or x)
    monkeypatch.setattr(_entries, "_encode", lambda _: events.append("write") or b"")
    ms.save_checkpoint(net, tmp_path / "whole.ckpt")
    assert events == ["gather", "write"] * 3
