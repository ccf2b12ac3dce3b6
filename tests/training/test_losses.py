"""Each loss against its formula in NumPy, and its gradient against that formula's differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops
from mindspore.nn.loss.loss import _Loss

X = np.float32([[0, -1.5, 3], [0.6, 2, -0.25]])
P = np.float32([[0.1, 0.5, 0.9], [0.3, 0.99, 0.6]])
Y = np.float32([[0.25, 0, 0.75], [0, 1, 0]])
W = np.float32([[1, 2, 0.5], [3, 0, 1]])
CLASSES = np.int32([2, 0])


def surprises(x):
    return np.log(np.exp(x).sum(-1, keepdims=True)) - x


def binary(p, positive=1):
    return -positive * Y * np.log(p) - (1 - Y) * np.log(1 - p)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def smooth(d, beta):
    return np.where(d < beta, d * d / (2 * beta), d - beta / 2)


CASES = {
    "l1": (nn.L1Loss, X, Y, lambda x: abs(x - Y).mean()),
    "mae": (lambda: nn.MAELoss("none"), X, Y, lambda x: abs(x - Y)),
    "mse": (lambda: nn.MSELoss("sum"), X, Y[0], lambda x: ((x - Y[0]) ** 2).sum()),
    "rmse": (nn.RMSELoss, X, Y, lambda x: np.sqrt(((x - Y) ** 2).mean())),
    "smooth": (lambda: nn.SmoothL1Loss(1.5), X, Y, lambda x: smooth(abs(x - Y), 1.5)),
    "dense": (nn.SoftmaxCrossEntropyWithLogits, X, Y, lambda x: (surprises(x) * Y).sum(-1)),
    "sparse": (
        lambda: nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean"),
        X,
        CLASSES,
        lambda x: surprises(x)[[0, 1], CLASSES].mean(),
    ),
    "bce": (nn.BCELoss, P, Y, binary),
    "bce weighted": (lambda: nn.BCELoss(Tensor(W), "mean"), P, Y, lambda p: (W * binary(p)).mean()),
    "logits": (nn.BCEWithLogitsLoss, X, Y, lambda x: binary(sigmoid(x)).mean()),
    "logits weighted": (
        lambda: nn.BCEWithLogitsLoss("sum", Tensor(W), Tensor(W[0])),
        X,
        Y,
        lambda x: (W * binary(sigmoid(x), W[0])).sum(),
    ),
}


@pytest.mark.parametrize(("make", "x", "labels", "formula"), CASES.values(), ids=CASES)
def test_value_and_gradient(mode, make, x, labels, formula):
    loss, inputs = make(), (Tensor(x), Tensor(labels))
    assert_allclose(loss(*inputs).asnumpy(), formula(x), rtol=1e-5, atol=1e-6)
    assert loss(*inputs).shape == formula(x).shape
    nudges = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = [(formula(x + h) - formula(x - h)).sum() / 2e-6 for h in nudges]
    assert_allclose(ops.grad(loss)(*inputs).asnumpy().ravel(), slopes, rtol=1e-4, atol=1e-5)


FAR = np.float32([[1e4, 0, -np.inf], [-1e4, 0, 1e4]])
HOT = np.float32([[0, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    ("make", "x", "labels", "losses"),
    [
        (nn.SoftmaxCrossEntropyWithLogits, FAR, HOT, [1e4, 0]),
        (lambda: nn.SoftmaxCrossEntropyWithLogits(True), FAR, np.int32([1, 2]), [1e4, 0]),
        (lambda: nn.SoftmaxCrossEntropyWithLogits(True), X, np.int32([3, -1]), [0, 0]),
        (lambda: nn.SoftmaxCrossEntropyWithLogits(True, "mean"), X, np.int32([3, 0]), np.nan),
        (lambda: nn.BCEWithLogitsLoss("none"), 1e4 - 2e4 * HOT, HOT, np.full((2, 3), 1e4)),
        (nn.BCELoss, 1 - HOT, HOT, np.full((2, 3), -np.log(1e-12))),
    ],
)
def test_extreme_inputs(make, x, labels, losses):
    loss, inputs = make(), (Tensor(x), Tensor(labels))
    assert_allclose(loss(*inputs).asnumpy(), losses, rtol=1e-6)
    assert np.isfinite(ops.grad(loss)(*inputs).asnumpy()).all()


def test_a_users_loss_is_weighted_and_reduced_in_single_precision(mode):
    class Weighted(_Loss):
        def construct(self, x):
            return self.get_loss(x, 4.0)

    got = Weighted()(Tensor(np.float16([[6e4, -6e4, 3], [0, 0, 0]])))
    assert (got.dtype, float(got)) == (ms.float16, 2)


@pytest.mark.parametrize(
    ("make", "labels", "error", "message"),
    [
        (lambda: nn.MSELoss("max"), Y, ValueError, "MSELoss: 'reduction' is 'max'"),
        (nn.L1Loss, None, TypeError, "L1Loss: 'labels' is None; expected a Tensor"),
        (lambda: nn.SmoothL1Loss(0.0), Y, ValueError, "SmoothL1Loss: 'beta' is 0.0"),
        (nn.BCELoss, Y[0], ValueError, r"BCELoss: 'labels' has shape \(3,\); expected \(2, 3\)"),
        (nn.SoftmaxCrossEntropyWithLogits, CLASSES, ValueError, r"'labels' has shape \(2,\)"),
        (lambda: nn.SoftmaxCrossEntropyWithLogits(True), Y, TypeError, "expected integers"),
        (lambda: nn.SoftmaxCrossEntropyWithLogits(True), [0, 1, 2], ValueError, r"expected \(2,\)"),
        (lambda: nn.BCEWithLogitsLoss(weight=Parameter(W)), Y, TypeError, "is no Parameter"),
    ],
)
def test_bad_input_is_named(make, labels, error, message):
    with pytest.raises(error, match=message):
        make()(Tensor(X), None if labels is None else Tensor(labels))
