"""Whole training steps, in every form, reach the weights that one device reaches."""

import re

import numpy as np
import pytest
from support import assert_same

import mindspore as ms
import porcini
from mindspore import Tensor, context, nn, ops
from mindspore.common._compiler import Call
from mindspore.parallel import _layouts, _sharded
from mindspore.parallel._courses import Course

BATCH, WIDTH, CLASSES = 16, 16, 4


class Perceptron(nn.Cell):
    shape = (BATCH, WIDTH)

    def __init__(self):
        super().__init__()
        self.first = nn.Dense(WIDTH, 32, "he_uniform", activation="relu")
        self.second = nn.Dense(32, CLASSES, "he_uniform")

    def cut(self):
        self.first.matmul.shard(((2, 1), (2, 1)))
        self.second.matmul.shard(((1, 4), (1, 4)))

    def construct(self, x):
        return self.second(self.first(x))


class Convolutional(Perceptron):
    shape = (BATCH, 2, 8, 8)

    def __init__(self):
        super().__init__()
        self.first = nn.SequentialCell(
            nn.Conv2d(2, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(4, 4), nn.Flatten()
        )

    def cut(self):
        for each in vars(self.first[0]).values():
            if isinstance(each, ops.Conv2D):
                each.shard(((1, 1, 2, 1), (2, 1, 1, 1)))


class Attention(nn.Cell):
    def __init__(self):
        super().__init__()
        self.words, self.norm = nn.Embedding(24, WIDTH), nn.LayerNorm((WIDTH,))
        self.mix = nn.CellList([nn.Dense(WIDTH, WIDTH, "he_uniform") for _ in range(3)])
        self.scores, self.blend = ops.BatchMatMul(transpose_b=True), ops.BatchMatMul()

    def construct(self, tokens):
        x = self.words(tokens)
        q, k, v = (f(self.norm(x)).reshape(-1, 2, 4, 4).swapaxes(1, 2) for f in self.mix)
        y = self.blend(ops.Softmax()(self.scores(q, k)), v).swapaxes(1, 2).reshape(x.shape)
        return (x + y).reshape(-1, 32)


class Transformer(Perceptron):
    shape = (BATCH, 2)

    def __init__(self):
        super().__init__()
        self.first = Attention()

    def cut(self):
        for product in self.first.scores, self.first.blend:
            product.shard(((2, 2, 1, 1), (2, 2, 1, 1)))
        for dense in self.first.mix:
            dense.matmul.shard(((2, 1), (2, 1)))


def batch_for(kind):
    random = np.random.default_rng(0)
    x = random.standard_normal(kind.shape).astype("float32")
    x = random.integers(24, size=kind.shape).astype("int32") if kind is Transformer else x
    return Tensor(x), Tensor(random.integers(CLASSES, size=BATCH).astype("int32"))


def step_for(kind, micro_batches=1, optimizer=lambda weights: nn.Momentum(weights, 0.05, 0.9)):
    ms.set_seed(1)
    net = kind()
    net.cut()
    net.first.pipeline_stage, net.second.pipeline_stage = 0, 1
    loss = nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
    loss = nn.PipelineCell(loss, micro_batches) if micro_batches > 1 else loss
    step = nn.TrainOneStepCell(loss, optimizer(net.trainable_params())).set_train()
    step.set_auto_parallel()
    return step


def use(**settings):
    defaults = {"parallel_mode": "semi_auto_parallel", "device_num": 4}
    every_size = {"parallel_optimizer_threshold": 0}
    context.set_auto_parallel_context(parallel_optimizer_config=every_size, **defaults | settings)


def assert_same_weights(spread, alone):
    for got, want in zip(spread.get_parameters(), alone.get_parameters(), strict=True):
        np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), 1e-3, 1e-5, err_msg=got.name)


def assert_trains_alike(kind, settings, **options):
    alone, spread, batch = step_for(kind, **options), step_for(kind, **options), batch_for(kind)
    losses = [alone(*batch).asnumpy() for _ in range(3)]
    use(**settings)
    got = [porcini.simulate(spread, *batch).asnumpy() for _ in range(3)]
    np.testing.assert_allclose(got, losses, rtol=1e-4)
    assert_same_weights(spread, alone)


PIPELINE = {"device_num": 8, "pipeline_stages": 2}
FORMS = {
    "semi-auto": {},
    "spare ranks": {"device_num": 8},
    "auto": {"parallel_mode": "auto_parallel"},
    "optimizer": {"enable_parallel_optimizer": True},
    "some copies": {"enable_parallel_optimizer": True, "optimizer_weight_shard_size": 2},
    "pipeline": PIPELINE,
    "all": {**PIPELINE, "parallel_mode": "auto_parallel", "enable_parallel_optimizer": True},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", [Perceptron, Convolutional, Transformer])
def test_the_weights_are_those_of_one_device(kind, form):
    assert_trains_alike(kind, FORMS[form], micro_batches=FORMS[form].get("pipeline_stages", 1))


@pytest.mark.parametrize("optimizer", [nn.Adam, nn.Lamb])
def test_optimizers_with_steps_and_norms(optimizer):
    assert_trains_alike(Perceptron, FORMS["all"], optimizer=lambda w: optimizer(w, 0.01))


def collectives(step, rank=0):
    program = porcini.plan(step, *batch_for(Perceptron)).program(rank)
    return re.findall(r"= (all_\w+|reduce_scatter|exchange)", program)


class Wary(nn.TrainOneStepCell):
    """It learns once for each class that the batch has above 1, and prints the number."""

    def construct(self, x, labels):
        loss, (count, _) = self.network(x, labels), (labels.reshape(2, -1).max(1) - 1).asnumpy()
        for _ in range(count):
            if loss > 0:
                loss = super().construct(x, labels)
        print(count)
        return loss


@pytest.mark.parametrize("form", ["optimizer", "all"])
def test_a_step_may_branch_and_loop_on_its_data(form, capsys):
    alone, spread = (Wary(x.network, x.optimizer) for x in map(step_for, [Convolutional] * 2))
    x, labels = batch_for(Convolutional)
    batches = [(x, ops.minimum(labels, most)) for most in (3, 1, 3, 2)]
    losses = [alone.set_train()(*batch).asnumpy() for batch in batches]
    use(**FORMS[form])
    assert "ApplyMomentum" in str(porcini.plan(spread.set_train(), *batches[0]))
    got = [porcini.simulate(spread, *batch).asnumpy() for batch in batches]
    np.testing.assert_allclose(got, losses, rtol=1e-4)
    assert_same_weights(spread, alone)
    assert capsys.readouterr().out.split() == list("2021" * 2)


@pytest.mark.filterwarnings("ignore:'device_num' is above 1")
@pytest.mark.parametrize("form", ["semi-auto", "all"])
def test_a_lone_rank_takes_all_to_have_its_batch(form):
    alone, spread = step_for(Convolutional), step_for(Convolutional)
    batch = [x[:4] for x in batch_for(Convolutional)]
    want = alone(*(ops.concat([x] * 4) for x in batch))
    use(global_rank=3, **FORMS[form])
    np.testing.assert_allclose(spread(*batch).asnumpy(), want.asnumpy(), rtol=1e-4)
    assert_same_weights(spread, alone)


def test_a_cells_strategy_fixes_its_inputs_and_results():
    alone, spread, batch = step_for(Perceptron), step_for(Perceptron), batch_for(Perceptron)
    cell = spread.network.backbone_network.first.shard(((1, 2),), (None,))
    alone(*batch)
    use(parallel_mode="auto_parallel", search_mode="sharding_propagation")
    choices = porcini.plan(spread, *batch).choices
    assert [x.strategy for x in choices if x.operator == "Identity"][:2] == [((1, 2),), ((4, 1),)]
    porcini.simulate(spread, *batch)
    assert_same_weights(spread, alone)
    with pytest.raises(ValueError, match="expected 1 entries"):
        porcini.plan(cell.shard((None, None), (None,)), batch[0])
    with pytest.raises(TypeError, match="expected a tuple of Nones"):
        cell.shard(([2, 1],), (None,))


def test_a_sharded_optimizer_gathers_weights_and_scatters_gradients():
    use(enable_parallel_optimizer=True)
    step = step_for(Perceptron)
    step.compile(*batch_for(Perceptron))
    shapes = {name: layout[2] for name, layout in step.parameter_layout_dict.items()}
    assert shapes["first.weight"] == shapes["moments.first.weight"] == [8, WIDTH]
    assert {"all_gather", "reduce_scatter"} <= set(collectives(step))


def test_the_gradients_of_micro_batches_are_added_across_ranks_once():
    def reductions(micro_batches):
        step = step_for(type("Uncut", (Perceptron,), {"cut": lambda _: None}), micro_batches)
        return collectives(step).count("all_reduce")

    use()
    assert reductions(4) - reductions(2) == 2  # Each micro-batch has its loss.


def test_gradients_mean_divides_by_each_parameters_copies():
    step, batch = step_for(Perceptron), batch_for(Perceptron)
    gradients = nn.WithGradCell(step.network)
    want = gradients(*batch)
    use(gradients_mean=True)
    got = porcini.simulate(gradients, *batch)
    for copies, a, b in zip((2, 4, 1, 4), got, want, strict=True):
        np.testing.assert_allclose(a.asnumpy() * copies, b.asnumpy(), 1e-4, 1e-6)


@pytest.mark.parametrize(("stage", "reason"), [(0, "has the 'pipeline_stage' 1"), (2, "is 2")])
def test_each_stage_has_a_cell(stage, reason):
    use(**PIPELINE)
    step = step_for(Perceptron)
    step.network.backbone_network.second.pipeline_stage = stage
    with pytest.raises(RuntimeError, match=reason):
        step.compile(*batch_for(Perceptron))


def test_a_rank_keeps_only_its_slices_and_later_plans_keep_to_them():
    use(**PIPELINE)
    step, batch = step_for(Perceptron), [x[:4] for x in batch_for(Perceptron)]
    net = step.network.backbone_network
    whole = net.first.weight.asnumpy().copy()
    _sharded.hold_slices(_sharded.plan_as_rank(Call(step, batch), True, Course()), rank=3)
    assert_same(net.first.weight, whole[16:])
    assert net.second.weight.shape == (0,)

    net.first.matmul.shard(((4, 1), (1, 1)))
    layouts = _sharded.plan_as_rank(Call(net, batch[:1]), False, Course()).parameters()
    assert all(layout == _layouts.held_layout(each) for each, layout in layouts)
    use(device_num=2, pipeline_stages=1)
    with pytest.raises(RuntimeError, match="cut for other ranks"):
        _sharded.plan_as_rank(Call(net, batch[:1]), False, Course())
