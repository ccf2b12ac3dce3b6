"""The operators between ranks, and their gradients, against NumPy."""

import os
import sys
import time

import numpy as np
from harness import RANK, SIZE, assert_close, in_both_modes, report

import mindspore as ms
from mindspore import Tensor, context, nn, ops
from mindspore import communication as comm
from porcini import _core

LEFT, RIGHT = (RANK - 1) % SIZE, (RANK + 1) % SIZE
FOLDS = {"sum": np.sum, "max": np.max, "min": np.min, "prod": np.prod}


class Net(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.construct = function


def of_each_rank(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, (SIZE, *shape)).astype("float32")


def check(function, oracle, shape=(8, 4)):
    """`oracle` goes from all ranks' inputs to their results. The loss is the sum of theirs."""
    xs = of_each_rank(*shape)
    want = np.stack(oracle(xs))
    weights = of_each_rank(*want.shape[1:], seed=1)
    net, x = Net(function), Tensor(xs[RANK])
    assert_close(net(x), want[RANK])

    def loss_at(index, step):
        moved = xs.astype("float64")
        moved[RANK][index] += step
        return (np.stack(oracle(moved)) * weights).sum()

    slopes = [(loss_at(i, 1e-6) - loss_at(i, -1e-6)) / 2e-6 for i in np.ndindex(shape)]
    gradient = ops.GradOperation(sens_param=True)(net)(x, Tensor(weights[RANK]))
    assert_close(gradient, np.reshape(slopes, shape))


def folds():
    for op, fold in FOLDS.items():
        check(ops.AllReduce(op), lambda xs, fold=fold: [fold(xs, 0)] * SIZE)
        check(ops.ReduceScatter(op), lambda xs, fold=fold: np.split(fold(xs, 0), SIZE))


def moves():
    check(lambda x: ops.AllGather()(x.T), lambda xs: [np.concatenate(xs.swapaxes(1, 2))] * SIZE)
    check(
        ops.AlltoAll(SIZE, -1, 0),
        lambda xs: [np.concatenate(blocks) for blocks in np.split(xs, SIZE, -1)],
    )
    shapes = [2, 4], [6, 4]
    swap = ops.NeighborExchange([LEFT, RIGHT], [RIGHT, LEFT], shapes, shapes, ms.float32)
    check(
        lambda x: ops.Concat()(swap((x[:2], x[2:]))),
        lambda xs: np.concatenate([np.roll(xs, -1, 0)[:, :2], np.roll(xs, 1, 0)[:, 2:]], 1),
    )


def halos():
    """The images lie side by side on a torus."""
    around = [RANK, RIGHT, RIGHT, RIGHT, RANK, LEFT, LEFT, LEFT]

    def oracle(xs):
        whole = np.pad(np.concatenate(xs, -1), [(0, 0), (0, 0), (1, 2), (2, 1)], "wrap")
        return [whole[..., 3 * rank : 3 * rank + 6] for rank in range(SIZE)]

    exchange = ops.NeighborExchangeV2(around, [2, 1, 1, 2], around, [1, 2, 2, 1], "NCHW")
    check(exchange, oracle, (1, 2, 2, 3))


def messages():
    x, sens = Tensor(of_each_rank(3)[RANK]), Tensor(of_each_rank(3, seed=1)[RANK])
    peer = RANK ^ 1
    net = Net(ops.Receive(7, peer, [3], ms.float32) if RANK % 2 else ops.Send(7, peer))
    assert_close(net(x), of_each_rank(3)[RANK & ~1])
    gradient = ops.GradOperation(sens_param=True)(net)(x, sens)
    assert_close(gradient, of_each_rank(3, seed=1)[peer] * (1 - RANK % 2))


def dtypes():
    for dtype in "bool", "int8", "uint16", "int64", "float16", "float64":
        xs = np.stack([np.array([-0.0, 1, rank % 2]).astype(dtype) for rank in range(SIZE)])
        net = Net(lambda x: (ops.AllReduce()(x), ops.AllGather()(x), *ops.Broadcast(1)((x,))))
        wanted = np.add.reduce(xs, dtype=dtype, initial=None), xs.ravel(), xs[1]
        for got, want in zip(net(Tensor(xs[RANK])), wanted, strict=True):
            assert got.asnumpy().tobytes() == want.tobytes(), (dtype, got, want)
    assert Net(ops.AllGather())(Tensor(np.ones((0, 2)))).shape == (0, 2)


def large_transfers_go_on_behind_other_work():
    def function(x):
        first, second = ops.AllReduce()(x + 1), ops.AllGather()(x * 2)
        return ops.AllReduce("max")(x[0]), first - x, second[-1]

    x = np.arange(1 << 17, dtype="float32")
    most, total, last = Net(function)(Tensor(x + RANK))
    assert (float(most), float(last)) == (SIZE - 1, 2 * (x[-1] + SIZE - 1))
    assert_close(total, (x + 1) * SIZE + sum(range(SIZE)) - x - RANK)


def large_folds_of_uneven_blocks():
    xs = of_each_rank((1 << 18) + 3)
    for op, fold in FOLDS.items():
        got = ops.AllReduce(op)(Tensor(xs[RANK]))
        assert_close(got, fold(xs, 0))
        assert (ops.AllGather()(got[None]) == got).all()


def a_pending_input_is_not_written_over():
    def function(x):
        y = x * 2
        return ops.AllGather()(y), y.sum() - y

    x = np.arange(1 << 17, dtype="float32")
    time.sleep(0.02 * RANK)
    assert_close(Net(function)(Tensor(x))[0], np.tile(x * 2, SIZE))


def groups():
    members = list(range(RANK % 2, SIZE, 2))[::-1]
    comm.create_group("half", members)
    place = comm.get_rank("half")
    assert comm.get_world_rank_from_group_rank("half", place) == members[place] == RANK
    assert (comm.get_group_size("half"), comm.get_local_rank_size()) == (SIZE // 2, SIZE)
    assert comm.get_local_rank() == context.get_auto_parallel_context("global_rank") == RANK
    x = Tensor([RANK], ms.int32)
    assert_close(Net(ops.AllGather("half"))(x), members)
    assert_close(Net(ops.Broadcast(0, "half"))((x,))[0], members[:1])
    comm.destroy_group("half")


def every_call_is_made_once_and_in_order():
    """On one rank each is unused, a repeat of another, or of a constant."""
    total, constant = ops.AllReduce(), Tensor([1.0], ms.float32)

    def function(x):
        if RANK == 0:
            return [total(x), total(x), total(constant)][1]
        return total(x * 0) + total(x * 2) + total(x)

    net = Net(function)
    for _ in range(2):
        want = 2 * SIZE - 1 if RANK == 0 else 1 + (2 * SIZE - 1) + SIZE
        assert_close(net(constant), [want])


def a_new_branch_repeats_none():
    def function(x, turns):
        later, now = ops.AllGather()(x), ops.AllReduce()(x)
        if turns + now.sum() * 0 > 0:
            return later.sum() + ops.AllReduce("max")(x)
        return ops.AllReduce("max")(now)

    net = Net(function)
    for step in range(SIZE + 1):
        turns = step == RANK + 1
        want = SIZE * (1 + turns) if step else SIZE
        assert_close(net(Tensor([1.0], ms.float32), Tensor(float(turns), ms.float32)), [want])


def reducer():
    weights = [ms.Parameter(Tensor(0.0), layerwise_parallel=i == 1) for i in range(4)]
    own = Tensor([RANK + 1.0], ms.float16)
    rows = ms.RowTensor(Tensor([RANK], ms.int32), own[None], (SIZE, 1))
    shared, kept, wide, rows = nn.DistributedGradReducer(weights)(
        (own, own, own.astype(ms.float64), rows)
    )
    assert (shared.dtype, wide.dtype, float(kept)) == (ms.float16, ms.float64, RANK + 1)
    assert float(shared) == float(wide) == (SIZE + 1) / 2
    assert_close(rows.to_dense(), np.arange(1, SIZE + 1)[:, None] / SIZE)


def batch_norm_in_groups():
    xs, pair = of_each_rank(4, 3), slice(RANK & ~1, (RANK | 1) + 1)
    want = nn.BatchNorm1d(3).set_train()(Tensor(np.concatenate(xs[pair]))).asnumpy()
    assert_close(nn.GlobalBatchNorm(3).set_train()(Tensor(xs[RANK])), np.split(want, 2)[RANK % 2])


if sys.argv[1:] == ["briefly"]:
    check(ops.ReduceScatter("max"), lambda xs: np.split(xs.max(0), SIZE))
    for each in moves, groups, large_transfers_go_on_behind_other_work:
        each()
else:
    assert _core.thread_count() == max(len(os.sched_getaffinity(0)) // SIZE, 1)
    in_both_modes(folds, moves, halos, messages, dtypes, groups, reducer, batch_norm_in_groups)
    in_both_modes(large_transfers_go_on_behind_other_work, a_new_branch_repeats_none)
    in_both_modes(a_pending_input_is_not_written_over, every_call_is_made_once_and_in_order)
    large_folds_of_uneven_blocks()
    comm.release()
    comm.init()
    assert float(ops.AllReduce()(Tensor(1))) == SIZE
report()
