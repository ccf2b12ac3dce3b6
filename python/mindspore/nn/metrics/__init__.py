"""Figures of merit, gathered on the host over the batches of an evaluation."""

from mindspore.nn.metrics._by_name import get_metric_fn, get_metrics, names
from mindspore.nn.metrics.accuracy import Accuracy
from mindspore.nn.metrics.confusion_matrix import ConfusionMatrix, ConfusionMatrixMetric
from mindspore.nn.metrics.error import MAE, MSE
from mindspore.nn.metrics.fbeta import F1, Fbeta
from mindspore.nn.metrics.inspection import CosineSimilarity, OcclusionSensitivity
from mindspore.nn.metrics.language import BleuScore, Perplexity
from mindspore.nn.metrics.loss import Loss
from mindspore.nn.metrics.metric import Metric, rearrange_inputs
from mindspore.nn.metrics.precision import Precision
from mindspore.nn.metrics.recall import Recall
from mindspore.nn.metrics.roc import ROC, auc
from mindspore.nn.metrics.segmentation import (
    Dice,
    HausdorffDistance,
    MeanSurfaceDistance,
    RootMeanSquareDistance,
)
from mindspore.nn.metrics.topk import (
    Top1CategoricalAccuracy,
    Top5CategoricalAccuracy,
    TopKCategoricalAccuracy,
)

__all__ = [
    "F1",
    "MAE",
    "MSE",
    "ROC",
    "Accuracy",
    "BleuScore",
    "ConfusionMatrix",
    "ConfusionMatrixMetric",
    "CosineSimilarity",
    "Dice",
    "Fbeta",
    "HausdorffDistance",
    "Loss",
    "MeanSurfaceDistance",
    "Metric",
    "OcclusionSensitivity",
    "Perplexity",
    "Precision",
    "Recall",
    "RootMeanSquareDistance",
    "Top1CategoricalAccuracy",
    "Top5CategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "auc",
    "get_metric_fn",
    "names",
    "rearrange_inputs",
]
