"""Ten steps in every form reach the weights that one device reaches."""

import functools

import numpy as np
from harness import RANK, SIZE, assert_close, report
from nets import (
    Convolutional,
    Perceptron,
    Transformer,
    batch_for,
    loss_function,
    optimizer_for,
    share_of,
    step_for,
    use,
)

import mindspore as ms
from mindspore import context, nn

STEPS = 10
SMALL_BUCKETS = {"allreduce": {"mode": "size", "config": 0.0005}}
DATA = {"gradients_mean": True, "parameter_broadcast": True, "comm_fusion": SMALL_BUCKETS}
FORMS = {
    "data": ("data_parallel", DATA),
    "data, eagerly": ("data_parallel", DATA),
    "data, rank 0 eagerly": ("data_parallel", DATA),
    "hybrid": ("hybrid_parallel", DATA),
    "semi-auto": ("semi_auto_parallel", {}),
    "auto": ("auto_parallel", {}),
    "optimizer": ("semi_auto_parallel", {"enable_parallel_optimizer": True}),
    "pipeline": ("semi_auto_parallel", {"pipeline_stages": 2}),
}


def new(kind, seed=RANK):
    """Every rank draws other weights, and those of rank 0 must count."""
    ms.set_seed(seed)
    return kind()


@functools.cache
def alone(kind, micro_batches=1):
    use("stand_alone")
    net = new(kind, 0)
    if kind is Convolutional:
        net.first[1].process_groups = [[RANK]]
    step = step_for(net, micro_batches)
    losses = [float(step(*share_of(batch_for(kind, i), 0, 1))) for i in range(STEPS)]
    return net, losses


def assert_same_weights(net, want, subject):
    ms.save_checkpoint(net, f"{RANK}.ckpt")
    whole = ms.load_checkpoint(f"{RANK}.ckpt")
    for parameter in want.get_parameters():
        assert_close(whole[parameter.name], parameter.asnumpy(), f"{subject}: {parameter.name}")


def train(kind, form):
    parallel_mode, settings = FORMS[form]
    stages = settings.get("pipeline_stages", 1)
    want, losses = alone(kind, stages)
    use(parallel_mode, **settings)
    is_eager = "eagerly" in form and not ("rank 0" in form and RANK)
    context.set_context(mode=ms.PYNATIVE_MODE if is_eager else ms.GRAPH_MODE)
    net, ranks = new(kind), SIZE // stages
    step = step_for(net if form == "auto" else net.cut(ranks), stages)
    got = [float(step(*share_of(batch_for(kind, i), RANK, ranks))) for i in range(STEPS)]
    subject = f"{kind.__name__}, {form}"
    assert_same_weights(net, want, subject)
    if settings is not DATA:
        np.testing.assert_allclose(got, losses, 1e-3, err_msg=subject)
    if form in ("semi-auto", "optimizer", "pipeline"):
        sizes = [sum(x.size for x in each.get_parameters()) for each in (net, want)]
        assert sizes[0] < sizes[1], subject


def through_model(parallel_mode, **settings):
    want, _ = alone(Perceptron)
    use(parallel_mode, **settings)
    net = new(Perceptron).cut(SIZE)
    shares = [share_of(batch_for(Perceptron, i), RANK, SIZE) for i in range(STEPS)]
    columns = [[x.asnumpy() for x in share] for share in shares]
    dataset = ms.dataset.GeneratorDataset(columns, ["x", "label"], shuffle=False)
    model = ms.Model(net, loss_function(), optimizer_for(net), metrics={"accuracy"})
    saver = ms.ModelCheckpoint(parallel_mode, f"rank{RANK}")
    model.train(1, dataset, saver)
    saved = ms.load_checkpoint(saver.latest_ckpt_file_name)
    for parameter in want.get_parameters():
        assert_close(saved[parameter.name], parameter.asnumpy(), parallel_mode)

    hits = [(want(x).asnumpy().argmax(1) == label.asnumpy()).mean() for x, label in shares]
    assert np.isclose(model.eval(dataset)["accuracy"], np.mean(hits))
    assert_close(model.predict(shares[0][0]), want(shares[0][0]).asnumpy())


class Wary(nn.TrainOneStepCell):
    def construct(self, x, labels):
        return super().construct(x, labels) if labels[-1] > 1 else self.network(x, labels)


def a_partitioned_step_branches_on_the_global_batch():
    nets = []
    for parallel_mode, ranks in ("stand_alone", 1), ("semi_auto_parallel", SIZE):
        use(parallel_mode, enable_parallel_optimizer=ranks > 1)
        nets.append(new(Perceptron, 0).cut(ranks))
        step = Wary(nn.WithLossCell(nets[-1], loss_function()), optimizer_for(nets[-1]))
        step.set_train().set_auto_parallel()
        for i in range(STEPS):
            step(*share_of(batch_for(Perceptron, i), RANK, ranks))
    assert {batch_for(Perceptron, i)[1][-1] > 1 for i in range(STEPS)} == {True, False}
    assert_same_weights(nets[1], nets[0], "branches")


def an_overflow_on_one_rank_stops_them_all():
    use("hybrid_parallel")
    net = nn.Dense(1, 1, "ones", has_bias=False)
    net.weight.layerwise_parallel = True
    step = nn.TrainOneStepWithLossScaleCell(net, optimizer_for(net), ms.Tensor(2.0, ms.float32))
    assert step(ms.Tensor([[1.0 if RANK else np.inf]], ms.float32))[1]
    assert net.weight.asnumpy() == 1


for each in Perceptron, Convolutional, Transformer:
    for name in FORMS:
        train(each, name)
through_model("data_parallel", **DATA)
through_model("semi_auto_parallel", enable_parallel_optimizer=True)
through_model("auto_parallel")
a_partitioned_step_branches_on_the_global_batch()
an_overflow_on_one_rank_stops_them_all()
report()
