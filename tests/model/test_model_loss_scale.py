"""The loss-scale managers, and the steps that `amp` builds of them."""

import numpy as np
import pytest
from line_fitting import X, new_model, on, points, slope_after, slope_of

from mindspore import DynamicLossScaleManager, FixedLossScaleManager


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize(
    ("manager", "optimizer_scale"),
    [
        (None, 1.0),
        (FixedLossScaleManager(64.0, drop_overflow_update=False), 64.0),
        (FixedLossScaleManager(64), 1.0),
        (DynamicLossScaleManager(64, scale_window=2), 1.0),
    ],
)
def test_scaling_changes_no_result(manager, optimizer_scale):
    model = new_model(loss_scale=optimizer_scale, loss_scale_manager=manager)
    model.train(1, points())
    assert slope_of(model) == pytest.approx(slope_after(3))


@pytest.mark.usefixtures("mode")
def test_a_step_that_overflows_is_skipped_and_lowers_the_scale():
    manager, overflows = DynamicLossScaleManager(64), []
    model = new_model(loss_scale_manager=manager)
    watch = on(step_end=lambda run: overflows.append(bool(run.original_args().net_outputs[1])))
    model.train(1, points(np.r_[np.float32([1e30, 1]), X]), watch, dataset_sink_mode=False)
    assert overflows == [True, False, False, False]
    assert manager.get_loss_scale() == 32
    assert slope_of(model) == pytest.approx(slope_after(3))


def test_the_dynamic_policy():
    manager, scales = DynamicLossScaleManager(2, scale_factor=2, scale_window=2), []
    for overflow in 0, 0, 0, 1, 0, 0, 1, 1, 1:
        manager.update_loss_scale(overflow)
        scales.append(manager.get_loss_scale())
    assert scales == [2, 4, 4, 2, 2, 4, 2, 1, 1]
    manager.bad_step_max = 3
    with pytest.raises(RuntimeError, match="4 steps in a row overflowed"):
        manager.update_loss_scale(True)


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: FixedLossScaleManager(0.5), ValueError, "'loss_scale' is 0.5; expected 1 or"),
        (lambda: DynamicLossScaleManager(scale_factor=0), ValueError, "'scale_factor' is 0"),
        (lambda: DynamicLossScaleManager(scale_window=1.5), TypeError, "'scale_window' is 1.5"),
        (lambda: new_model(loss_scale_manager=8), TypeError, "expected LossScaleManager"),
        (lambda: new_model(amp_level="O1"), ValueError, "'O1'; expected one of"),
        (lambda: new_model(boost_level="O1"), NotImplementedError, "boosting is not impl"),
        (lambda: new_model(keep_batchnorm_fp32=1), TypeError, "'keep_batchnorm_fp32' is 1"),
    ],
)
def test_bad_input(action, error, message):
    with pytest.raises(error, match=message):
        action()
