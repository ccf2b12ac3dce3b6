"""The callbacks that come with `Model`."""

import copy
import os
import re
import types

import numpy as np
import pytest
from line_fitting import Line, new_model, on, points, slope_after, slope_of

from mindspore import Model, Tensor, load_checkpoint
from mindspore.train.callback import (
    CheckpointConfig,
    LearningRateScheduler,
    LossMonitor,
    ModelCheckpoint,
    RunContext,
    TimeMonitor,
    _checkpoint,
    _InternalCallbackParam,
)

in_both_modes = pytest.mark.usefixtures("mode")


def at_step(step, **more):
    """The context of a loop of one's own, with three steps an epoch."""
    epoch = (step + 2) // 3
    params = _InternalCallbackParam(cur_epoch_num=epoch, cur_step_num=step, batch_num=3, **more)
    return RunContext(params)


def train(*callbacks, epochs=2):
    model = new_model()
    model.train(epochs, points(), list(callbacks), dataset_sink_mode=False)
    return model


def test_the_state_of_a_run_is_a_dict_with_attributes():
    params = _InternalCallbackParam()
    params.batch_num = 3
    assert copy.copy(params) == {"batch_num": 3}
    assert not hasattr(params, "optimizer")


@pytest.mark.parametrize(
    ("outputs", "shown"),
    [
        (Tensor(np.float32(0.1)), "0.10000000149011612"),
        ((Tensor(np.float32([1, 2])), False, 8), "1.5"),
        ((0.5, 2), "(0.5, 2)"),
    ],
)
def test_the_loss_line(capsys, outputs, shown):
    LossMonitor().step_end(at_step(5, net_outputs=outputs))
    assert capsys.readouterr().out == f"epoch: 2 step: 2, loss is {shown}\n"


@in_both_modes
@pytest.mark.parametrize(("every", "places"), [(0, []), (2, ["12", "21", "23"]), (4, ["21"])])
def test_when_the_loss_is_printed_in_one_run_after_another(capsys, every, places):
    monitor = LossMonitor(every)
    for _ in range(2):
        train(monitor)
        found = re.findall(r"epoch: (\d) step: (\d), loss is ", capsys.readouterr().out)
        assert list(map("".join, found)) == places


@pytest.mark.parametrize("loss", [np.nan, np.inf])
def test_a_loss_that_is_not_finite_ends_training(loss):
    with pytest.raises(ValueError, match=r"epoch: 2 step: 1\. Invalid loss"):
        LossMonitor(0).step_end(at_step(4, net_outputs=Tensor(np.float32(loss))))


@in_both_modes
def test_the_time_line(capsys):
    train(TimeMonitor(data_size=100), epochs=1)
    pattern = r"epoch time: (\d+\.\d{3}) ms, per step time: (\d+\.\d{3}) ms\n"
    epoch, step = map(float, re.fullmatch(pattern, capsys.readouterr().out).groups())
    assert step == pytest.approx(epoch / 3, abs=1e-3)


@in_both_modes
def test_a_scheduled_rate_reaches_the_next_step():
    calls = []

    def halve(rate, step):
        calls.append((rate, step))
        return rate / 2

    model = train(LearningRateScheduler(halve), epochs=1)
    assert calls == [(0.1, 1), (0.05, 2), (0.025, 3)]
    assert slope_of(model) == pytest.approx(slope_after(3, [0.1, 0.05, 0.025]))


def saver(folder, **policy):
    return ModelCheckpoint("net", folder, CheckpointConfig(**policy))


def files_in(folder):
    return sorted(name.removesuffix(".ckpt") for name in os.listdir(folder))


@in_both_modes
@pytest.mark.parametrize(
    ("policy", "places"),
    [
        ({}, ["1_2", "1_3", "2_1", "2_2", "2_3"]),
        ({"save_checkpoint_steps": 3}, ["1_3", "2_3"]),
        ({"save_checkpoint_steps": 4}, ["2_1", "2_3"]),
        ({"keep_checkpoint_max": 0}, ["2_3"]),
        ({"keep_checkpoint_max": 2, "async_save": True}, ["2_2", "2_3"]),
    ],
)
def test_which_checkpoints_remain(tmp_path, policy, places):
    callback = saver(tmp_path / "new", **policy)
    train(callback)
    assert files_in(tmp_path / "new") == [f"net-{place}" for place in places]
    saved = load_checkpoint(callback.latest_ckpt_file_name)
    assert saved["slope"].asnumpy() == pytest.approx(slope_after(6))
    assert "moments.slope" in saved


@pytest.mark.parametrize(
    ("policy", "places"),
    [
        ({"save_checkpoint_steps": 0, "save_checkpoint_seconds": 60}, ["1_3", "2_3"]),
        ({"keep_checkpoint_max": 0, "keep_checkpoint_per_n_minutes": 1}, ["1_1", "2_1", "2_3"]),
    ],
)
def test_policies_by_the_clock(tmp_path, monkeypatch, policy, places):
    step, net = 0, Line()
    monkeypatch.setattr(_checkpoint, "time", types.SimpleNamespace(monotonic=lambda: 25 * step))
    callback = saver(tmp_path, **policy)
    for step in range(1, 7):
        callback.step_end(at_step(step, train_network=net))
    assert files_in(tmp_path) == [f"net-{place}" for place in places]


def test_an_earlier_runs_files_are_left_alone(tmp_path):
    (tmp_path / "network-1_1.ckpt").touch()
    for _ in range(3):
        train(saver(tmp_path, keep_checkpoint_max=1), epochs=1)
    assert files_in(tmp_path) == ["net-1_3", "net_1-1_3", "net_2-1_3", "network-1_1"]


def test_a_callback_saves_again_in_a_second_run(tmp_path):
    model, callback = new_model(), saver(tmp_path, save_checkpoint_steps=3)
    for _ in range(2):
        model.train(1, points(), callback)
    saved = load_checkpoint(tmp_path / "net-1_3.ckpt")
    assert saved["slope"].asnumpy() == pytest.approx(slope_after(6))


def test_a_failed_save_costs_no_older_file(tmp_path):
    callback = saver(tmp_path, keep_checkpoint_max=1)
    (tmp_path / "net-1_2.ckpt").mkdir()
    with pytest.raises(IsADirectoryError):
        train(callback)
    assert files_in(tmp_path) == ["net-1_1", "net-1_2"]


def test_what_a_checkpoint_holds(tmp_path):
    info = ["step_num", {"epoch_num": 10, "lr": 0.5}]
    callback = saver(tmp_path, saved_network=Line(), append_info=info)
    train(callback)
    saved = load_checkpoint(callback.latest_ckpt_file_name)
    values = {name: value.asnumpy().item() for name, value in saved.items()}
    assert values == {"slope": 0, "step_num": 6, "epoch_num": 12, "lr": 0.5}


@pytest.mark.parametrize(("saves", "files"), [(True, ["net-1_1_breakpoint"]), (False, [])])
def test_saving_when_training_fails(tmp_path, saves, files):
    callback = saver(tmp_path, save_checkpoint_steps=5, exception_save=saves)
    with pytest.raises(ZeroDivisionError):
        train(callback, on(step_end=lambda run: 1 / 0))
    assert files_in(tmp_path) == files


def schedule_without_optimizer():
    Model(Line(), lambda x, y: x).train(1, points(), LearningRateScheduler(max))


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: RunContext(None), TypeError, "RunContext: 'original_args' is None"),
        (lambda: LossMonitor(-1), ValueError, "LossMonitor: 'per_print_times' is -1"),
        (lambda: TimeMonitor().epoch_end(RunContext({})), TypeError, "'data_size' is None"),
        (lambda: LearningRateScheduler(0.1), TypeError, "'learning_rate_function' is 0.1"),
        (schedule_without_optimizer, TypeError, "an optimizer with one fixed rate"),
        (lambda: CheckpointConfig(1.5), TypeError, "'save_checkpoint_steps' is 1.5"),
        (lambda: CheckpointConfig(0, 0, 0, 0), ValueError, "one of them above 0"),
        (lambda: CheckpointConfig(append_info=["loss"]), ValueError, "'loss'; expected one of"),
        (lambda: CheckpointConfig(append_info=[{}, {}]), TypeError, "one dict at most"),
        (lambda: CheckpointConfig(append_info=[{"a": []}]), TypeError, "the value of 'a'"),
        (lambda: CheckpointConfig(enc_key=b"key"), NotImplementedError, "encryption"),
        (lambda: ModelCheckpoint("a/b"), ValueError, "ModelCheckpoint: 'prefix' is 'a/b'"),
        (lambda: ModelCheckpoint(config={}), TypeError, "expected CheckpointConfig"),
    ],
)
def test_bad_input(action, error, message):
    with pytest.raises(error, match=message):
        action()
