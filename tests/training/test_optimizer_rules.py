"""Each optimizer's update and state, against its formula in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mindspore as ms
from mindspore import Parameter, Tensor, nn

RATE = 0.1
START = np.float32([0.5, -1, 2])
GRADIENTS = np.float32([[1, -2, 0.25], [0.5, 3, -1], [0, 0, 0], [-4, 1, 2]])

# A formula takes the weight, the gradient, the step from 1, and the state by its checkpoint name.
# It updates the state, and returns what is subtracted from the weight.


def momentum(w, g, t, s, momentum, use_nesterov=False):
    s["moments"] = momentum * s.get("moments", 0) + g
    return RATE * (g + momentum * s["moments"] if use_nesterov else s["moments"])


def sgd(w, g, t, s, momentum=0, dampening=0, nesterov=False):
    if not momentum:
        s.update(accum=0, stat=1)
        return RATE * g
    s.update(accum=g if t == 1 else momentum * s["accum"] + (1 - dampening) * g, stat=0)
    return RATE * (g + momentum * s["accum"] if nesterov else s["accum"])


def moments(g, s, first, second, beta1, beta2):
    s[first] = beta1 * s.get(first, 0) + (1 - beta1) * g
    s[second] = beta2 * s.get(second, 0) + (1 - beta2) * g**2
    return s[first], s[second]


def adam(w, g, t, s, beta1=0.9, beta2=0.999, eps=1e-8, use_nesterov=False):
    m, v = moments(g, s, "moment1", "moment2", beta1, beta2)
    m = beta1 * m + (1 - beta1) * g if use_nesterov else m
    return RATE * np.sqrt(1 - beta2**t) / (1 - beta1**t) * m / (np.sqrt(v) + eps)


def adam_weight_decay(w, g, t, s, eps=1e-6, weight_decay=0):
    m, v = moments(g, s, "adam_m", "adam_v", 0.9, 0.999)
    return RATE * (m / (np.sqrt(v) + eps) + weight_decay * w)


def lamb(w, g, t, s, eps=1e-6, weight_decay=0):
    m, v = moments(g, s, "lamb_m", "lamb_v", 0.9, 0.999)
    m, v, norm = m / (1 - 0.9**t), v / (1 - 0.999**t), np.linalg.norm
    trust = min(norm(w) / norm(m / np.sqrt(v + eps) + weight_decay * w), 10) if g.any() else 1
    return RATE * trust * (m / (np.sqrt(v) + eps) + weight_decay * w)


def rmsprop(w, g, t, s, decay=0.9, momentum=0, epsilon=1e-10, centered=False):
    spread = s["mean_square"] = decay * s.get("mean_square", 1) + (1 - decay) * g**2
    if centered:
        s["mean_grad"] = decay * s.get("mean_grad", 0) + (1 - decay) * g
        spread = spread - s["mean_grad"] ** 2
    s["moment"] = momentum * s.get("moment", 0) + RATE * g / np.sqrt(spread + epsilon)
    return s["moment"]


def adagrad(w, g, t, s, accum=0.1, update_slots=True):
    s["accum"] = s.get("accum", accum) + update_slots * g**2
    return RATE * g / np.sqrt(s["accum"])


def shrunk(x, amount):
    return np.sign(x) * np.maximum(abs(x) - amount, 0)


def proximal_adagrad(w, g, t, s, l1=0, l2=0):
    s["accum"] = s.get("accum", 0.1) + g**2
    rate = RATE / np.sqrt(s["accum"])
    return w - shrunk(w - rate * g, rate * l1) / (1 + rate * l2)


def ftrl(w, g, t, s, l1=0, l2=0):
    before = s.get("moments", 0.1)
    s["moments"] = before + g**2
    s["linear"] = s.get("linear", 0) + g - (np.sqrt(s["moments"]) - np.sqrt(before)) / RATE * w
    return w + shrunk(s["linear"], l1) / (np.sqrt(s["moments"]) / RATE + 2 * l2)


COUPLED = [
    (nn.FTRL, ftrl, {"l1": 0.5, "l2": 0.25}),
    (nn.ProximalAdagrad, proximal_adagrad, {"l1": 0.5, "l2": 0.25}),
    (nn.Momentum, momentum, {"momentum": 0.9}),
    (nn.SGD, sgd, {}),
    (nn.Adam, adam, {}),
    (nn.RMSProp, rmsprop, {}),
    (nn.Adagrad, adagrad, {}),
]
CASES = [
    *COUPLED,
    (nn.Momentum, momentum, {"momentum": 0.8, "use_nesterov": True}),
    (nn.SGD, sgd, {"momentum": 0.9, "dampening": 0.3}),
    (nn.SGD, sgd, {"momentum": 0.9, "nesterov": True}),
    (nn.Adam, adam, {"beta1": 0.5, "beta2": 0.75, "eps": 0.1, "use_nesterov": True}),
    (nn.AdamWeightDecay, adam_weight_decay, {}),
    (nn.AdamWeightDecay, adam_weight_decay, {"eps": 0.1, "weight_decay": 0.2}),
    (nn.Lamb, lamb, {}),
    (nn.Lamb, lamb, {"eps": 0.1, "weight_decay": 0.2}),
    (nn.Lamb, lamb, {"eps": 1e4}),
    (nn.RMSProp, rmsprop, {"decay": 0.5, "momentum": 0.7, "epsilon": 0.1, "centered": True}),
    (nn.Adagrad, adagrad, {"accum": 2.0, "update_slots": False}),
]


def trained(kind, gradients, start=START, name="w", **settings):
    optimizer = kind([Parameter(Tensor(start), name)], learning_rate=RATE, **settings)
    for gradient in gradients:
        optimizer((Tensor(gradient),))
    return {key: value.asnumpy() for key, value in optimizer.parameters_dict().items()}


def expected(formula, settings, added_decay=0):
    w, state = START.astype(float), {}
    for t, g in enumerate(GRADIENTS, start=1):
        w = w - formula(w, g + added_decay * w, t, state, **settings)
    return {"w": w} | {f"{prefix}.w": value for prefix, value in state.items()}


@pytest.mark.parametrize(("kind", "formula", "settings"), CASES)
def test_weights_and_state_follow_the_formula(mode, kind, formula, settings):
    got, want = trained(kind, GRADIENTS, **settings), expected(formula, settings)
    assert {name for name in got if name.endswith("w")} == set(want)
    for name, value in want.items():
        assert_allclose(got[name], value, rtol=1e-4, err_msg=name)
    assert got["global_step"].tolist() == [len(GRADIENTS)]


@pytest.mark.parametrize(("kind", "formula", "settings"), COUPLED)
def test_weight_decay_joins_the_unscaled_gradient(mode, kind, formula, settings):
    got = trained(kind, 8 * GRADIENTS, weight_decay=0.2, loss_scale=8, **settings)
    assert_allclose(got["w"], expected(formula, settings, added_decay=0.2)["w"], rtol=1e-4)


@pytest.mark.parametrize(
    ("kind", "decays"),
    [(nn.Adam, False), (nn.AdamWeightDecay, False), (nn.Lamb, False), (nn.SGD, True)],
)
def test_only_sgd_decays_a_parameter_named_gamma(kind, decays):
    got = trained(kind, [0 * START], name="norm.gamma", weight_decay=0.5)
    assert_allclose(got["norm.gamma"], START * (1 - decays * RATE * 0.5), rtol=1e-6)


def test_a_zero_sum_of_squares_or_a_zero_weight_gives_no_nan():
    assert_allclose(trained(nn.Adagrad, [0 * START], accum=0.0)["w"], START)
    got = trained(nn.Lamb, GRADIENTS[:1], start=0 * START)
    assert_allclose(got["w"], -RATE * np.sign(GRADIENTS[0]), rtol=1e-4)


def test_lars_scales_a_kernels_gradient_and_takes_over_the_decay(mode):
    weights = [Parameter(Tensor(START), name) for name in ("kernel", "bias")]
    inner = nn.Momentum(weights, RATE, 0.0, weight_decay=0.5, loss_scale=4)
    nn.LARS(inner, coefficient=0.3)((Tensor(4 * GRADIENTS[0]),) * 2)
    g, norm = GRADIENTS[0], np.linalg.norm
    scale = 0.3 * norm(START) / (norm(g) + 0.5 * norm(START))
    assert_allclose(weights[0].asnumpy(), START - RATE * scale * (g + 0.5 * START), rtol=1e-4)
    assert_allclose(weights[1].asnumpy(), START - RATE * g, rtol=1e-4)
    assert inner.global_step.asnumpy().tolist() == [1]


@pytest.mark.parametrize("shape", [(3,), (3, 3)])
def test_adafactor_loses_nothing_by_factoring_gradients_of_one_row(mode, shape):
    w, v, m = np.broadcast_to(START, shape).astype(np.float32), 0, 0
    optimizer = nn.AdaFactor([Parameter(Tensor(w), "w")], weight_decay=0.5, clip_threshold=0.8)
    for t, row in enumerate(GRADIENTS, start=1):
        g = np.broadcast_to(row, shape).copy()
        optimizer((Tensor(g),))
        v += t**-0.8 * (g**2 - v)
        rate, step = 0.01 * np.sqrt(np.mean(w**2)), g / np.sqrt(v)
        m = 0.9 * m + 0.1 * rate * step / max(np.sqrt(np.mean(step**2)) / 0.8, 1)
        w = w * (1 - rate * 0.5) - m
    assert_allclose(optimizer.parameters[0].asnumpy(), w, rtol=1e-5)


def test_half_precision_is_updated_in_single():
    """In float16 `eps` and the square of this gradient would be 0, and the step infinite."""
    got = trained(nn.Adam, np.float16([[1e-3, -1e-3, 0]]), start=np.float16(START))
    assert got["w"].dtype == got["moment2.w"].dtype == np.float16
    assert_allclose(got["w"], START - [RATE, -RATE, 0], rtol=2e-3)


def test_training_resumes_from_a_checkpoint(tmp_path):
    def adam_after(gradients, checkpoint=None):
        optimizer = nn.Adam([Parameter(Tensor(START), "w")], RATE)
        if checkpoint:
            ms.load_param_into_net(optimizer, ms.load_checkpoint(checkpoint))
        for gradient in gradients:
            optimizer((Tensor(gradient),))
        return optimizer

    path = str(tmp_path / "half.ckpt")
    ms.save_checkpoint(adam_after(GRADIENTS[:2]), path)
    scalars = {name for name in ms.load_checkpoint(path) if not name.endswith("w")}
    assert scalars == {"global_step", "learning_rate", "beta1_power", "beta2_power"}
    resumed = adam_after(GRADIENTS[2:], path).parameters[0]
    assert_allclose(resumed.asnumpy(), expected(adam, {})["w"], rtol=1e-4)


@pytest.mark.parametrize(
    ("kind", "settings", "error", "message"),
    [
        (nn.Momentum, {"momentum": -0.1}, ValueError, "'momentum' is -0.1; expected a finite"),
        (nn.Momentum, {"momentum": "0.9"}, TypeError, "'momentum' is '0.9'; expected a number"),
        (nn.SGD, {"nesterov": True}, ValueError, "'momentum' is 0.0 and 'dampening' is 0.0"),
        (nn.SGD, {"nesterov": 1}, TypeError, "'nesterov' is 1; expected a bool"),
        (nn.Adam, {"beta1": 1.0}, ValueError, "'beta1' is 1.0; expected .* below 1"),
        (nn.Lamb, {"eps": 0.0}, ValueError, "'eps' is 0.0; expected .* above 0"),
        (nn.RMSProp, {"decay": np.nan}, ValueError, "'decay' is nan"),
        (nn.Adagrad, {"accum": True}, TypeError, "'accum' is True"),
    ],
)
def test_a_bad_setting_is_named(kind, settings, error, message):
    with pytest.raises(error, match=f"{kind.__name__}: {message}"):
        trained(kind, [], **settings)
