"""The schedule cells and the lists of rates, against one formula for both."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mindspore as ms
from mindspore import Tensor, nn

T = np.arange(10)
PERIOD = 4
CAPPED = np.minimum(T / PERIOD, 1)
MOVING_END = np.array([4, 4, 4, 4, 4, 8, 8, 8, 8, 12])

# The cell, the function, the arguments before and after the lengths, and the rates at T.
CASES = [
    (nn.ExponentialDecayLR, nn.exponential_decay_lr, (0.5, 0.9), (), 0.5 * 0.9 ** (T / 4)),
    (nn.ExponentialDecayLR, nn.exponential_decay_lr, (0.5, 0.9), (True,), 0.5 * 0.9 ** (T // 4)),
    (nn.NaturalExpDecayLR, nn.natural_exp_decay_lr, (2.0, 0.1), (), 2 * np.exp(-0.1 * T)),
    (nn.NaturalExpDecayLR, nn.natural_exp_decay_lr, (1, 0.1), (True,), np.exp(-0.4 * (T // 4))),
    (nn.InverseDecayLR, nn.inverse_decay_lr, (0.5, 0.9), (), 0.5 / (1 + 0.9 * T / 4)),
    (nn.InverseDecayLR, nn.inverse_decay_lr, (0.5, 0.9), (True,), 0.5 / (1 + 0.9 * (T // 4))),
    (nn.CosineDecayLR, nn.cosine_decay_lr, (0.1, 0.5), (), 0.3 + 0.2 * np.cos(np.pi * CAPPED)),
    (nn.PolynomialDecayLR, nn.polynomial_decay_lr, (3, 1), (0.5,), 1 + 2 * np.sqrt(1 - CAPPED)),
    (nn.PolynomialDecayLR, nn.polynomial_decay_lr, (1, 0), (2, True), (1 - T / MOVING_END) ** 2),
    (nn.WarmUpLR, nn.warmup_lr, (0.5,), (), 0.5 * CAPPED),
]


@pytest.mark.parametrize(("cell", "before", "after", "rates"), [(x[0], *x[2:]) for x in CASES])
def test_a_cell_counts_steps(mode, cell, before, after, rates):
    got = cell(*before, PERIOD, *after)(Tensor(T, ms.int32))
    assert got.dtype == ms.float32
    assert_allclose(got.asnumpy(), rates, rtol=1e-5)


@pytest.mark.parametrize(("function", "before", "after", "rates"), [x[1:] for x in CASES])
def test_a_list_counts_epochs(function, before, after, rates):
    assert_allclose(function(*before, 29, 3, PERIOD, *after), np.repeat(rates, 3)[:29], rtol=1e-12)


def test_piecewise_constant():
    assert nn.piecewise_constant_lr([2, 2, 5], [0.1, 9.0, 0.01]) == [0.1, 0.1, 0.01, 0.01, 0.01]


@pytest.mark.parametrize(
    ("make", "arguments", "error", "message"),
    [
        (nn.ExponentialDecayLR, (0.1, 0.0, 4), ValueError, "'decay_rate' is 0.0"),
        (nn.InverseDecayLR, (0.1, 0.5, 4.0), TypeError, "'decay_steps' is 4.0; expected an int"),
        (nn.CosineDecayLR, (0.5, 0.1, 4), ValueError, "'max_lr' is 0.1; expected .* above 0.5"),
        (nn.PolynomialDecayLR, (0.1, 0.0, 4, True), TypeError, "'power' is True"),
        (nn.WarmUpLR, (0.1, 0), ValueError, "'warmup_steps' is 0"),
        (nn.piecewise_constant_lr, (2, [0.1]), TypeError, "'milestone' is 2"),
        (nn.piecewise_constant_lr, ([2, 4], [0.1]), ValueError, ".*each of the 2 milestones"),
        (nn.piecewise_constant_lr, ([4, 2], [0.1, 0.2]), ValueError, ".*in rising order"),
        (nn.exponential_decay_lr, (0.1, 0.9, 6, 0, 1), ValueError, "'step_per_epoch' is 0"),
        (nn.natural_exp_decay_lr, (0.1, 0.9, 6, 2, 1, 1), TypeError, "'is_stair' is 1"),
        (nn.cosine_decay_lr, (0.5, 0.5, 6, 2, 1), ValueError, "'max_lr' is 0.5"),
        (nn.warmup_lr, (0.1, -6, 2, 1), ValueError, "'total_step' is -6"),
    ],
)
def test_a_bad_setting_is_named(make, arguments, error, message):
    with pytest.raises(error, match=f"{make.__name__}: {message}"):
        make(*arguments)
