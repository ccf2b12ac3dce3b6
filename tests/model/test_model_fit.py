"""What releases after 1.7 added to training: `fit`, its callbacks, and the loss scalers."""

import numpy as np
import pytest
from line_fitting import RATE, new_model, on, points, slope_after, slope_of

import mindspore as ms
from mindspore import Tensor, amp, nn


def scripted(figures):
    """A callback that makes up each epoch's evaluation."""
    figures = iter(figures)
    return on(
        epoch_end=lambda run: run.original_args().update(eval_results={"eval_loss": next(figures)})
    )


def test_fit_evaluates_and_tells_only_those_who_ask(capsys):
    history, events = ms.History(), []
    follower = ms.LambdaCallback(
        on_eval_end=lambda _: events.append("eval"),
        on_train_epoch_end=lambda run: events.append(
            sorted(run.original_args().get("eval_results", ()))
        ),
    )
    model = new_model(metrics={"mae"})
    model.fit(3, points(), points(), 2, [history, follower, ms.LossMonitor(0)])
    assert events == [[], "eval", ["eval_loss", "mae"], []]
    assert (history.epoch, len(history.history["net_output"])) == ({"epoch": [1, 2, 3]}, 3)
    assert history.history["mae"] == [pytest.approx((2 - slope_after(6)) * 0.875, rel=1e-4)]
    assert capsys.readouterr().out.startswith("Eval result: epoch 2, metrics: {'mae': ")
    assert slope_of(model) == pytest.approx(slope_after(9))


def test_training_goes_on_from_an_epoch():
    history = ms.History()
    new_model().train(4, points(), history, initial_epoch=2)
    assert history.epoch == {"epoch": [3, 4]}
    with pytest.raises(ValueError, match="'epoch' is 2; expected 3 or more"):
        new_model().train(2, points(), initial_epoch=2)


def test_early_stopping_goes_back_to_the_best_weights():
    model, stopper = (
        new_model(),
        ms.EarlyStopping(min_delta=0.5, patience=2, restore_best_weights=True),
    )
    model.train(9, points(), [scripted([5, 3, 2.75, 4, 0]), stopper])
    assert (stopper.stopped_epoch, slope_of(model)) == (4, pytest.approx(slope_after(6)))


def test_the_rate_falls_on_a_plateau():
    rates = []
    note = on(
        epoch_end=lambda run: rates.append(float(run.original_args().optimizer.learning_rate))
    )
    reducer = ms.ReduceLROnPlateau(factor=0.5, patience=1, cooldown=2, min_lr=RATE / 3)
    new_model().train(5, points(), [scripted([1] * 5), reducer, note])
    assert rates == pytest.approx([RATE, RATE / 2, RATE / 2, RATE / 3, RATE / 3])


@pytest.mark.parametrize("wrap", [ms.jit, lambda f: f], ids=["graph", "eager"])
def test_a_dynamic_scale_follows_overflows(wrap):
    scaler = amp.DynamicLossScaler(4, 2, 2)

    @wrap
    def step(x):
        gradients = scaler.unscale(scaler.scale((x, x)))
        scaler.adjust(amp.all_finite(gradients))
        return gradients[0]

    scales = []
    for value in 1.0, 1.0, 1.0, np.inf, 1.0, np.inf, np.inf, np.inf:
        assert float(step(Tensor(value))) == value
        scales.append(float(scaler.scale_value))
    assert scales == [4, 8, 8, 4, 4, 2, 1, 1]


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize(
    ("level", "want"), [("O0", 2049), ("O1", 2048), ("O2", 2048), ("O3", 2048)]
)
def test_a_network_in_mixed_precision(level, want):
    net = amp.auto_mixed_precision(nn.SequentialCell(nn.Dense(2, 1, "ones"), nn.ReLU()), level)
    y = net(Tensor([[2048.0, 1.0]]))
    assert (y.dtype, y.asnumpy().item()) == (ms.float32, want)
