"""The metrics that a program may ask for by name."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from mindspore.nn.metrics import (
    accuracy,
    confusion_matrix,
    error,
    fbeta,
    inspection,
    language,
    loss,
    precision,
    recall,
    roc,
    segmentation,
    topk,
)
from mindspore.nn.metrics.metric import Metric

_BY_NAME: dict[str, Callable[..., Metric]] = {
    "F1": fbeta.F1,
    "acc": accuracy.Accuracy,
    "accuracy": accuracy.Accuracy,
    "bleu_score": language.BleuScore,
    "confusion_matrix": confusion_matrix.ConfusionMatrix,
    "confusion_matrix_metric": confusion_matrix.ConfusionMatrixMetric,
    "cosine_similarity": inspection.CosineSimilarity,
    "dice": segmentation.Dice,
    "hausdorff_distance": segmentation.HausdorffDistance,
    "loss": loss.Loss,
    "mae": error.MAE,
    "mean_surface_distance": segmentation.MeanSurfaceDistance,
    "mse": error.MSE,
    "occlusion_sensitivity": inspection.OcclusionSensitivity,
    "perplexity": language.Perplexity,
    "precision": precision.Precision,
    "recall": recall.Recall,
    "roc": roc.ROC,
    "root_mean_square_distance": segmentation.RootMeanSquareDistance,
    "top_1_accuracy": topk.Top1CategoricalAccuracy,
    "top_5_accuracy": topk.Top5CategoricalAccuracy,
    "topk": topk.TopKCategoricalAccuracy,
}


def names() -> list[str]:
    """The names that `get_metric_fn` knows."""
    return sorted(_BY_NAME)


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Metric:
    """A new metric of that name, made with these arguments."""
    if name not in _BY_NAME:
        raise KeyError(f"get_metric_fn: 'name' is {name!r}; expected one of {names()}.")
    return _BY_NAME[name](*args, **kwargs)


def get_metrics(metrics: dict[str, Metric] | Collection[str] | None) -> dict[str, Metric] | None:
    """Metrics by name, from such a dict or from names alone."""
    if metrics is None:
        return None
    if isinstance(metrics, set | list | tuple) and all(isinstance(name, str) for name in metrics):
        return {name: get_metric_fn(name) for name in sorted(metrics)}
    if isinstance(metrics, Mapping) and all(
        isinstance(name, str) and isinstance(metric, Metric) for name, metric in metrics.items()
    ):
        return dict(metrics)
    raise TypeError(
        f"get_metrics: 'metrics' is {metrics!r}; expected a set of names, or Metrics by name."
    )
