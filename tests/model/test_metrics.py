"""The metrics, against figures worked out by hand."""

import numpy as np
import pytest

from mindspore import Tensor
from mindspore.nn import metrics

# The guesses are 1, 0, 1, 1; the second guesses 0, 2, 2, 0.
SCORES = np.array([[3, 5, 2], [6, 1, 3], [1, 7, 2], [4, 5, 1]], np.float32)
LABELS = np.array([1, 0, 2, 2], np.int32)
GUESSED = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 0], [1, 1, 0]])
TRUE = np.array([[1, 0, 1], [0, 1, 0], [1, 0, 0], [1, 1, 1]])

CLASSIFICATION = [
    ("accuracy", (), 0.5),
    ("top_1_accuracy", (), 0.5),
    ("topk", (2,), 0.75),
    ("top_5_accuracy", (), 1),
    ("precision", (), [1, 1 / 3, 0]),
    ("recall", (), [1, 1, 0]),
    ("F1", (), [1, 0.5, 0]),
]
LAYOUTS = {
    "numbers": (SCORES, LABELS),
    "column": (SCORES, LABELS[:, None]),
    "floats": (SCORES.astype(np.float16), LABELS.astype(np.float32)),
    "unsigned": (SCORES.astype(np.uint8), LABELS),
    "one-hot": (SCORES, np.eye(3)[LABELS]),
    "lists": (SCORES.tolist(), LABELS.tolist()),
    "pixels": (SCORES.reshape(2, 2, 3).transpose(0, 2, 1), LABELS.reshape(2, 2)),
}


def in_two_batches(metric, *inputs):
    metric.update(*inputs)
    metric.clear()
    metric.update(*(each[:1] for each in inputs))
    metric.update(*(each[1:] for each in inputs))
    return metric.eval()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "args", "expected"), CLASSIFICATION)
def test_classification(name, args, expected, layout):
    metric = metrics.get_metric_fn(name, *args)
    assert in_two_batches(metric, *LAYOUTS[layout]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "inputs", "expected"),
    [
        (metrics.Accuracy("multilabel"), (GUESSED, TRUE), 0.25),
        (metrics.Precision("multilabel"), (GUESSED, TRUE), [1, 0.5, 0, 1]),
        (metrics.Recall("multilabel"), (GUESSED, TRUE), [1, 1, 0, 2 / 3]),
        (metrics.Fbeta(2), (SCORES, LABELS), [1, 5 / 7, 0]),
        (metrics.Top1CategoricalAccuracy(), ([[1, 1], [1, 1]], [0, 1]), 0.5),
        (metrics.Loss(), ([1, 2, 4],), 2),
        (metrics.MAE(), ([[1, 2], [3, 4]], [[2, 2], [1, 7]]), 3),
        (metrics.MSE(), ([[1], [3]], [2, 6]), 5),
        (metrics.MSE(), (np.float16([300, 0]), np.float16([0, 0])), 45000),
        (metrics.MAE(), (np.uint8([1, 1]), np.uint8([2, 4])), 2),
        (metrics.Accuracy().set_indexes([2, 0]), (LABELS, TRUE, SCORES), 0.5),
    ],
)
def test_other_figures(metric, inputs, expected):
    assert in_two_batches(metric, *inputs) == pytest.approx(expected)


def test_tensors_averages_and_calls():
    metric = metrics.Precision()
    metric.update(SCORES, 1 - LABELS % 2)
    assert metric(Tensor(SCORES), Tensor(LABELS)) == pytest.approx([1, 1 / 3, 0])
    assert metric.eval(average=True) == pytest.approx(4 / 9)
    assert repr(metrics.Loss()(Tensor(np.float32(0.5)))) == "0.5"


def test_a_subclass_need_not_call_the_base_constructor():
    class Largest(metrics.Metric):
        def __init__(self):
            self.clear()

        def clear(self):
            self.seen = []

        @metrics.rearrange_inputs
        def update(self, values):
            self.seen.append(self._convert_data(values).max())

        def eval(self):
            return max(self.seen)

    assert Largest()(SCORES) == 7
    assert Largest().set_indexes([1])(SCORES, LABELS) == 2


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: metrics.Accuracy("binary"), TypeError, "Accuracy: 'eval_type' is 'binary'"),
        (lambda: metrics.TopKCategoricalAccuracy(0), ValueError, "'k' is 0; expected 1 or more"),
        (lambda: metrics.TopKCategoricalAccuracy(1.0), TypeError, "'k' is 1.0; expected int"),
        (lambda: metrics.Fbeta(0), ValueError, "Fbeta: 'beta' is 0"),
        (lambda: metrics.Accuracy()(SCORES), ValueError, "inputs is 1; expected 2"),
        (lambda: metrics.Accuracy()(SCORES, 1), TypeError, "an input is 1; expected a Tensor"),
        (lambda: metrics.Accuracy()(LABELS, LABELS), ValueError, r"scores' shape is \(4,\)"),
        (lambda: metrics.Accuracy()(SCORES, TRUE), ValueError, r"\(4, 3\); expected \(4,\)"),
        (lambda: metrics.Recall("multilabel")(SCORES, TRUE), ValueError, "3.0; expected 0 or 1"),
        (lambda: metrics.Recall("multilabel")(TRUE, LABELS), ValueError, r"expected \(4, 3\)"),
        (lambda: metrics.F1()(SCORES, LABELS + 1), ValueError, "F1: a label is 3; expected a cl"),
        (lambda: metrics.F1().eval(average=1), TypeError, "'average' is 1"),
        (lambda: metrics.Loss()(SCORES), ValueError, "Loss: the loss's shape"),
        (lambda: metrics.MAE()(SCORES, LABELS), ValueError, "MAE: the labels' shape"),
        (lambda: metrics.MSE().set_indexes(0), ValueError, "'indexes' is 0"),
        (lambda: metrics.Loss().set_indexes([1])([0]), IndexError, "among the 1 inputs"),
        (lambda: metrics.get_metric_fn("acuracy"), KeyError, "'acuracy'; expected one of"),
        (lambda: metrics.get_metrics({"a": metrics.Loss}), TypeError, "Metrics by name"),
    ],
)
def test_bad_input(action, error, message):
    with pytest.raises(error, match=message):
        action()


def test_the_number_of_classes_may_not_change():
    metric = metrics.Accuracy()
    metric.update(SCORES, LABELS)
    with pytest.raises(ValueError, match="expected 3 classes"):
        metric.update(SCORES[:, :2], LABELS)


@pytest.mark.parametrize("name", sorted(set(metrics.names()) - {"confusion_matrix", "topk"}))
def test_no_samples_is_an_error(name):
    with pytest.raises(RuntimeError, match="the number of samples is 0"):
        metrics.get_metric_fn(name).eval()
