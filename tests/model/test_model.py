"""`Model`: what it computes, and when its callbacks hear of it."""

import threading

import numpy as np
import pytest
from line_fitting import (
    BATCHES,
    RATE,
    Line,
    SquaredError,
    X,
    new_model,
    on,
    points,
    slope_after,
    slope_of,
)

from mindspore import DatasetHelper, Model, Tensor, context, float32, nn
from mindspore.nn import metrics
from mindspore.train.callback import Callback

pytestmark = pytest.mark.usefixtures("mode")


class Trail(Callback):
    """Writes a run as <(...)...>, with `[` and the step's number and `]` for each step."""

    text = ""

    def begin(self, run_context):
        self.params = run_context.original_args()
        self.text += "<"

    def epoch_begin(self, run_context):
        self.text += f"{self.params.cur_epoch_num}("

    def step_begin(self, run_context):
        self.text += f"[{self.params.cur_step_num}"

    def step_end(self, run_context):
        self.text += "]"

    def epoch_end(self, run_context):
        self.text += ")"

    def end(self, run_context):
        self.text += ">"


EACH_STEP = "<1([1][2][3])2([4][5][6])>"


@pytest.mark.parametrize(
    ("device", "options", "steps", "in_graph_mode", "in_eager_mode"),
    [
        ("CPU", {}, 6, EACH_STEP, EACH_STEP),
        ("CPU", {"sink_size": 2}, 6, EACH_STEP, EACH_STEP),
        ("GPU", {"dataset_sink_mode": False, "sink_size": 2}, 6, EACH_STEP, EACH_STEP),
        ("GPU", {}, 6, "<1([3])2([6])>", EACH_STEP),
        ("Ascend", {"sink_size": 2}, 4, "<1([2])2([4])>", "<1([1][2])2([3][4])>"),
        ("GPU", {"sink_size": 4}, 8, "<1([4])2([8])>", "<1([1][2][3][4])2([5][6][7][8])>"),
    ],
)
def test_steps_and_events(target, device, options, steps, in_graph_mode, in_eager_mode):
    target(device)
    model, trail = new_model(), Trail()
    model.train(2, points(), trail, **options)
    is_graph = context.get_context("mode") == context.GRAPH_MODE
    assert trail.text == (in_graph_mode if is_graph else in_eager_mode)
    assert slope_of(model) == pytest.approx(slope_after(steps))
    assert trail.params.batch_num == steps // 2
    last_loss = np.sum(((slope_after(steps - 1) - 2) * BATCHES[(steps - 1) % 3]) ** 2)
    assert trail.params.net_outputs.asnumpy() == pytest.approx(last_loss, rel=1e-4)


def test_a_network_may_bring_its_own_loss_or_its_own_step():
    for wrap in Model, lambda net, optimizer: Model(nn.TrainOneStepCell(net, optimizer)):
        line = Line()
        optimizer = nn.Momentum(line.trainable_params(), RATE, 0.0)
        wrap(nn.WithLossCell(line, SquaredError()), optimizer=optimizer).train(1, points())
        assert line.slope.asnumpy() == pytest.approx(slope_after(3))


@pytest.mark.parametrize("endless", [False, True])
def test_a_stop_request_ends_the_epoch_and_the_run(endless):
    trail = Trail()
    stopper = on(step_end=lambda run: trail.params.cur_step_num == 2 and run.request_stop())
    data = points().repeat() if endless else points()
    new_model().train(5, data, [trail, stopper], dataset_sink_mode=False)
    assert trail.text == "<1([1][2])>"


@pytest.mark.parametrize("sinks", [False, True])
def test_an_interrupt_exits_the_callbacks_and_ends_the_workers(target, sinks):
    class Interrupter(Callback):
        def step_end(self, run_context):
            self.workers = set(threading.enumerate()) - before
            raise KeyboardInterrupt

        def __exit__(self, kind, *rest):
            self.exited_by = kind

    target("GPU")
    before, callback = set(threading.enumerate()), Interrupter()
    with pytest.raises(KeyboardInterrupt) as held:  # Its traceback keeps the iterator alive.
        new_model().train(1, points().repeat(), callback, sinks, sink_size=2)
    assert callback.exited_by is held.type
    assert callback.workers
    for worker in callback.workers:
        worker.join(30)
        assert not worker.is_alive()


def test_evaluation_gives_each_metric_its_inputs():
    model, trail = new_model(metrics={"loss", "mae"}), Trail()
    expected = {"loss": np.sum(4 * X**2) / 3, "mae": np.mean(2 * X)}
    assert model.eval(points(), trail) == pytest.approx(expected)
    assert model.eval(points()) == trail.params.metrics
    assert trail.text == "<1([1][2][3])>"
    assert (model.eval_network.phase, model.predict_network.training) == ("eval", False)


class Shuffled(nn.Cell):
    def construct(self, x, y):
        return y, x.sum(), x


@pytest.mark.parametrize(
    ("indexes", "metric", "expected"),
    [
        ([1, 2, 0], metrics.Loss(), X.sum() / 3),
        ([1, 2, 0], metrics.MAE(), X.mean()),
        (None, metrics.MAE().set_indexes([2, 0]), X.mean()),
    ],
)
def test_an_evaluation_network_of_ones_own(indexes, metric, expected):
    model = Model(Line(), metrics={"it": metric}, eval_network=Shuffled(), eval_indexes=indexes)
    assert model.eval(points()) == pytest.approx({"it": expected})


class ZeroUnlessTraining(Line):
    def construct(self, x):
        return x * self.slope if self.training else x * 0


def test_inference_in_a_callback_leaves_training_as_it_was():
    model, seen = new_model(ZeroUnlessTraining(), metrics={"mae"}), []

    def look(run_context):
        seen.append(model.eval(points())["mae"])
        seen.append(model.predict(Tensor(BATCHES[0])).asnumpy().max())

    model.train(1, points(), on(step_begin=look), dataset_sink_mode=False)
    assert seen == pytest.approx([np.mean(2 * X), 0] * 3)
    assert slope_of(model) == pytest.approx(slope_after(3))


def test_predict():
    model = new_model()
    model.train(1, points())
    got = model.predict(Tensor(BATCHES[0])).asnumpy()
    assert got == pytest.approx(BATCHES[0] * slope_after(3))
    assert not model.predict_network.training


def evaluate(**options):
    return Model(Line(), metrics={"mae"}, **options).eval(points())


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: Model(Line), TypeError, "Model: 'network' is .*; expected Cell"),
        (lambda: Model(Line(), metric={"acc"}), ValueError, "Model: 'metric' .* no such keyword"),
        (lambda: Model(Line(), loss_scale_manager=1), ValueError, "Model: 'optimizer' is None"),
        (evaluate, ValueError, "'loss_fn' is None; expected it or 'eval_network'"),
        (lambda: evaluate(eval_network=Shuffled(), eval_indexes=[0]), ValueError, "three ints"),
        (lambda: evaluate(eval_network=Shuffled(), eval_indexes=[0, 1, 3]), ValueError, "the 3 o"),
        (lambda: new_model().eval(points()), ValueError, "Model.eval: 'metrics' is None"),
        (lambda: new_model(metrics={"mae"}).eval(points().repeat()), ValueError, "one that ends"),
        (lambda: new_model().train(0, points()), ValueError, "'epoch' is 0; expected 1 or more"),
        (lambda: new_model().train(True, points()), TypeError, "'epoch' is True"),
        (lambda: new_model().train(1, [X]), TypeError, "'train_dataset' .*; expected a Dataset"),
        (lambda: new_model().train(1, points().skip(3)), ValueError, "'train_dataset' is empty"),
        (lambda: new_model().train(1, points().repeat()), ValueError, "the dataset never ends"),
        (lambda: new_model().train(1, points().project("x")), ValueError, "has 1 columns"),
        (lambda: new_model().train(1, points(), sink_size=0), ValueError, "'sink_size' is 0"),
        (lambda: new_model().train(1, points(), None, 1), TypeError, "'dataset_sink_mode' is 1"),
        (lambda: new_model().train(1, points(), [Trail]), TypeError, r"'callbacks\[0\]' is"),
        (lambda: new_model().predict(X), TypeError, "Model.predict: .*; expected Tensor"),
    ],
)
def test_bad_input(target, action, error, message):
    target("GPU")
    with pytest.raises(error, match=message):
        action()


@pytest.mark.filterwarnings("ignore:'device_num' is above 1")
def test_two_simulated_ranks_each_add_the_batchs_gradient():
    context.set_auto_parallel_context(parallel_mode="semi_auto_parallel", device_num=2)
    model = new_model()
    model.train(1, points())
    assert slope_of(model) == pytest.approx(slope_after(3, [2 * RATE] * 3))


def test_a_dataset_helper_in_sink_mode_goes_on_where_the_last_epoch_ended():
    helper = DatasetHelper(points(), sink_size=2)
    epochs = [[x.asnumpy().tolist() for x, _ in helper] for _ in range(2)]
    assert epochs == [BATCHES[[0, 1]].tolist(), BATCHES[[2, 0]].tolist()]
    assert helper.types_shapes() == ([float32] * 2, [[2], [2]])
    helper.release()
    helper = DatasetHelper(points(), dataset_sink_mode=False, epoch_num=2)
    assert [len(list(helper)) for _ in range(2)] == [3, 3]


def test_a_dataset_of_ones_own_may_give_bare_tensors():
    class Own:
        def get_dataset_size(self):
            return len(BATCHES)

        def create_tuple_iterator(self, num_epochs):
            return map(Tensor, BATCHES)

    outputs = []
    record = on(step_end=lambda run: outputs.append(run.original_args().net_outputs.asnumpy()))
    Model(nn.ReLU()).train(1, Own(), record, dataset_sink_mode=False)
    np.testing.assert_array_equal(outputs, BATCHES)
