"""One process, with no launcher."""

import numpy as np
import pytest

import mindspore as ms
import porcini
from mindspore import Tensor, context, nn, ops
from mindspore import communication as comm
from mindspore.communication._world import warn_of_simulation, world

X = np.arange(8, dtype="float32").reshape(4, 2)


@pytest.fixture(autouse=True)
def joined():
    comm.init()
    yield
    comm.release()


def test_it_is_the_only_rank(mode):
    assert (comm.get_rank(), comm.get_group_size(), comm.get_local_rank_size()) == (0, 1, 1)
    for operator in ops.AllReduce(), ops.AllGather(), ops.ReduceScatter(), ops.AlltoAll(1, 0, 1):
        np.testing.assert_array_equal(
            ms.ms_function(lambda x, f=operator: f(x))(Tensor(X)).asnumpy(), X
        )
    comm.release()
    with pytest.raises(RuntimeError, match="expected a call of init"):
        comm.get_rank()


@pytest.mark.parametrize(
    ("operator", "want"),
    [
        (ops.AllReduce(), X * 2),
        (ops.AllGather(), np.tile(X, (2, 1))),
        (ops.ReduceScatter("prod"), X[2:] ** 2),
        (ops.AlltoAll(2, 0, 1), np.tile(X[2:], (1, 2))),
        (lambda x: ops.AllReduce("min")(*ops.Broadcast(0)((x,))), X),
    ],
)
def test_with_more_devices_it_takes_them_all_to_have_its_input(operator, want):
    context.set_auto_parallel_context(device_num=2, global_rank=1)
    warn_of_simulation.cache_clear()
    with pytest.warns(RuntimeWarning, match="Every rank is simulated"):
        np.testing.assert_array_equal(operator(Tensor(X)).asnumpy(), want)


def test_a_scaled_step_gives_its_subclasses_an_all_reduce():
    net = nn.Dense(1, 1)
    step = nn.TrainOneStepWithLossScaleCell(net, nn.SGD(net.trainable_params()), Tensor(1.0))
    np.testing.assert_array_equal(step.allreduce(Tensor(X)).asnumpy(), X)


def test_a_bucket_leaves_before_the_backward_pass_ends(monkeypatch):
    class Link:
        rank, size = 0, 2

    monkeypatch.setattr(world, "link", Link)
    monkeypatch.setattr(Link, "close", lambda: None, raising=False)
    fusion = {"allreduce": {"mode": "size", "config": 2**-12}}
    context.set_auto_parallel_context(
        parallel_mode="data_parallel", device_num=2, comm_fusion=fusion
    )
    net = nn.SequentialCell([nn.Dense(8, 8, activation="relu") for _ in range(4)])
    step = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params()))
    steps = str(porcini.kernels(step, Tensor(np.ones((2, 8), "float32")))).splitlines()
    sums, products = (
        [i for i, x in enumerate(steps) if word in x] for word in ("all_reduce", "matmul")
    )
    assert len(sums) == 5  # Each weight fills a bucket, and the biases share one.
    assert sums[2] < products[-1]


SLICE = ms.Parameter(Tensor(X), "w")
REFUSALS = [
    (lambda: comm.init(1), TypeError, "expected a str"),
    (lambda: comm.init("gloo"), RuntimeError, "expected one of"),
    (lambda: comm.get_rank("nobody"), RuntimeError, "create_group"),
    (lambda: comm.get_rank("other"), RuntimeError, "expected one that has rank 0"),
    (lambda: comm.create_group("g", []), ValueError, "distinct ranks"),
    (lambda: comm.create_group("g", [0, 0]), ValueError, "distinct ranks"),
    (lambda: comm.create_group("g", [0, 2]), ValueError, "is 2"),
    (lambda: comm.create_group("other", [0, 1]), ValueError, "a new name"),
    (lambda: comm.destroy_group(comm.NCCL_WORLD_COMM_GROUP), ValueError, "create_group"),
    (lambda: comm.get_group_rank_from_world_rank(0, "other"), ValueError, r"one of \[1\]"),
    (lambda: ops.AllReduce("mean"), ValueError, "ReduceOp"),
    (lambda: ops.AllGather(0), TypeError, "'group' is 0"),
    (lambda: ops.AllGather()(Tensor(1.0)), ValueError, "a dimension or more"),
    (lambda: ops.ReduceScatter()(Tensor(X[:3])), ValueError, "2 ranks divide"),
    (lambda: ops.Broadcast(2)((Tensor(X),)), ValueError, "'root_rank' is 2"),
    (lambda: ops.Broadcast(0)(Tensor(X)), TypeError, "expected tuple"),
    (lambda: ops.AlltoAll(4, 0, 1)(Tensor(X)), ValueError, "the size of the group"),
    (lambda: ops.AlltoAll(2, 0, 2)(Tensor(X)), IndexError, "expected axes"),
    (ops.NeighborExchange([1], [], (), (), ms.int8), ValueError, "one for each"),
    (lambda: ops.Send(0, 1)(Tensor(X)), RuntimeError, "needs other ranks"),
    (lambda: ops.Receive(0, 1, [-1], ms.int8), ValueError, "no negative extent"),
    (lambda: nn.SyncBatchNorm(2, process_groups=[[0], [0]]), ValueError, "distinct ranks"),
    (lambda: nn.DistributedGradReducer((), degree=0), ValueError, "above 0"),
    (lambda: ms.build_searched_strategy(__file__), ValueError, "not a strategy file"),
    (lambda: ms.merge_sliced_parameter([]), ValueError, "expected one kind"),
    (lambda: ms.merge_sliced_parameter([SLICE], {"v": None}), KeyError, "nothing for 'w'"),
    (lambda: ms.load_distributed_checkpoint(nn.ReLU(), ["a.ckpt"]), ValueError, "a strategy file"),
]


@pytest.mark.filterwarnings("ignore:'device_num' is above 1")
@pytest.mark.parametrize(("call", "error", "words"), REFUSALS)
def test_a_wrong_call_is_refused(call, error, words):
    context.set_auto_parallel_context(device_num=2)
    comm.create_group("other", [1])
    with pytest.raises(error, match=words):
        call()


def test_slices_without_a_strategy_are_rows():
    merged = ms.merge_sliced_parameter([SLICE, SLICE])
    assert merged.name == "w"
    np.testing.assert_array_equal(merged.asnumpy(), np.tile(X, (2, 1)))
