"""The metrics for curves, regions and language, against figures worked out by hand."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mindspore import Tensor, nn

# 3 true positives, 1 false positive, 2 true negatives and 2 false negatives.
GUESSED = np.array([[[1, 1], [1, 0]], [[1, 0], [0, 0]]])
TRUE = np.array([[[1, 1], [0, 1]], [[1, 0], [1, 0]]])
CLASSES = np.array([0, 1, 1, 2]), np.array([0, 1, 0, 0])
# One point, and two that are (3, 4) and (0, 1) away from it.
POINT, POINTS = np.zeros((2, 4, 5))
POINT[0, 0] = POINTS[3, 4] = POINTS[0, 1] = 7
SENTENCES = [["a", "b", "c", "a"]], [[["a", "b", "d", "c", "e"], ["c", "a", "x", "y", "z", "w"]]]
ROWS = np.array([[3.0, 4], [0, 2]])


@pytest.mark.parametrize(
    ("metric", "inputs", "want"),
    [
        (nn.ConfusionMatrix(3), CLASSES, [[1, 1, 1], [0, 1, 0], [0, 0, 0]]),
        (nn.ConfusionMatrix(3, "prediction"), CLASSES, [[1, 0.5, 1], [0, 0.5, 0], [0, 0, 0]]),
        (nn.ConfusionMatrix(2, "all", 0.3), ([0.4, 0.1], [0, 1]), [[0, 0.5], [0.5, 0]]),
        (nn.ConfusionMatrixMetric(), (GUESSED, TRUE), [3 / 5]),
        (nn.ConfusionMatrixMetric(False, "accuracy"), (GUESSED, TRUE), [1 / 4]),
        (nn.ConfusionMatrixMetric(metric_name="F1 score"), (GUESSED, TRUE), [2 / 3]),
        (nn.ConfusionMatrixMetric(metric_name="mcc"), (GUESSED, TRUE), [4 / math.sqrt(240)]),
        (nn.ConfusionMatrixMetric(True, "precision", True), (GUESSED, TRUE), (1 / 2 + 1) / 2),
        (nn.Dice(), (GUESSED, TRUE), 2 * 3 / 9 / 2),
        (nn.HausdorffDistance(), (POINT, POINTS, 7), 5),
        (nn.HausdorffDistance("taxicab", 50.0), (POINT, POINTS, 7), 4),
        (nn.HausdorffDistance(directed=True), (POINT, POINTS, 7), 1),
        (nn.MeanSurfaceDistance(True, "chessboard"), (POINT, POINTS, 7), (1 + 2.5) / 2),
        (nn.MeanSurfaceDistance(), (POINT, 0 * POINTS, 7), math.inf),
        (nn.RootMeanSquareDistance(True), (POINT, POINTS, 7), math.sqrt((1 + 13) / 2)),
        (nn.BleuScore(2), SENTENCES, math.exp(1 - 5 / 4) * math.sqrt(3 / 4 * 2 / 3)),
        (nn.BleuScore(3, True), SENTENCES, 0),
        (nn.Perplexity(0), ([[0.5, 0.5], [0.9, 0.1], [0.875, 0.125]], [1, 0, 1]), 4),
        (nn.CosineSimilarity(), (ROWS,), [[0, 0.8], [0.8, 0]]),
        (nn.CosineSimilarity("dot", "sum", False), (ROWS,), [33, 12]),
        (nn.ROC(), ([3, 1, 3, 2], [1, 0, 0, 1]), [[0, 0.5, 0.5, 1], [0, 0.5, 1, 1], [4, 3, 2, 1]]),
    ],
    ids=lambda x: type(x).__name__ if isinstance(x, nn.Metric) else "",
)
def test_the_figure(metric, inputs, want):
    assert_allclose(metric(*inputs), want, rtol=1e-5)
    metric.clear()
    with pytest.raises(RuntimeError, match="an update before eval"):
        metric.eval()


def test_a_curve_for_each_class_covers_every_batch():
    roc = nn.get_metric_fn("roc", 2)
    roc.update([[0.9, 0.1], [0.2, 0.8]], [0, 0])
    roc.update([[0.5, 0.9]], [1])
    false, true, _ = roc.eval()
    assert list(map(nn.auc, false, true)) == [0.5, 1]
    with pytest.raises(ValueError, match="both rises and falls"):
        nn.auc(np.array([0, 2, 1]), np.ones(3))


def test_occlusion_finds_what_a_linear_score_owes_to_each_box():
    net = nn.Dense(4, 2, Tensor(np.float32([[0, 0, 0, 0], [1, 2, 4, 8]])))
    metric = nn.OcclusionSensitivity(margin=1, n_batch=2, b_box=[1, -1])
    assert_allclose(metric(net, np.ones((1, 4), np.float32), np.array(1)), [3, 6, 12])
