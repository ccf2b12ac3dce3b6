"""Counts of predictions against labels, and the figures that follow from them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Array, Metric, _is_bit, rearrange_inputs

_AXES: dict[str, Any] = {"no_norm": (), "target": 1, "prediction": 0, "all": (0, 1)}


class ConfusionMatrix(Metric):
    """How often each label (a row) met each prediction (a column).

    A prediction is a class's number, scores along axis 1, or a float to hold against `threshold`.
    """

    def __init__(
        self, num_classes: int, normalize: str = "no_norm", threshold: float = 0.5
    ) -> None:
        self.num_classes = self._check.count("num_classes", num_classes)
        self.normalize = self._check.choice("normalize", normalize, *_AXES)
        self.threshold = self._check.number("threshold", threshold)
        self.clear()

    def clear(self) -> None:
        self.confusion_matrix = np.zeros((self.num_classes, self.num_classes))

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        predictions, labels = self._arrays(inputs, "predictions", "labels")
        if predictions.ndim == labels.ndim + 1:
            predictions = predictions.argmax(axis=1)
        elif predictions.dtype.kind == "f":
            predictions = predictions >= self.threshold
        self._check.choice("labels.shape", labels.shape, predictions.shape)
        pairs = np.stack([labels, predictions]).astype(int)
        if (strays := pairs[(pairs < 0) | (pairs >= self.num_classes)]).size:
            raise ValueError(
                self._complaint("a class", strays.item(0), f"under {self.num_classes}")
            )
        np.add.at(self.confusion_matrix, tuple(pairs), 1)

    def eval(self) -> Any:
        counts = self.confusion_matrix
        self._require_samples(counts.sum())
        if self.normalize == "no_norm":
            return counts.copy()
        return counts / np.maximum(counts.sum(_AXES[self.normalize], keepdims=True), 1)


def _share(part: Array, rest: Array) -> Any:
    return part / (part + rest)


def _prevalence_threshold(tp: Array, fp: Array, tn: Array, fn: Array) -> Any:
    return _share(np.sqrt(_share(fp, tn)), np.sqrt(_share(tp, fn)))


# Each figure's names, and its formula in the true and false positives and negatives.
_FORMULAS: dict[str, Callable[..., Array]] = {
    "tpr sensitivity recall hit_rate true_positive_rate": lambda tp, fp, tn, fn: _share(tp, fn),
    "tnr specificity selectivity true_negative_rate": lambda tp, fp, tn, fn: _share(tn, fp),
    "ppv precision positive_predictive_value": lambda tp, fp, tn, fn: _share(tp, fp),
    "npv negative_predictive_value": lambda tp, fp, tn, fn: _share(tn, fn),
    "fnr miss_rate false_negative_rate": lambda tp, fp, tn, fn: _share(fn, tp),
    "fpr fall_out false_positive_rate": lambda tp, fp, tn, fn: _share(fp, tn),
    "fdr false_discovery_rate": lambda tp, fp, tn, fn: _share(fp, tp),
    "for false_omission_rate": lambda tp, fp, tn, fn: _share(fn, tn),
    "pt prevalence_threshold": _prevalence_threshold,
    "ts csi threat_score critical_success_index": lambda tp, fp, tn, fn: _share(tp, fp + fn),
    "acc accuracy": lambda tp, fp, tn, fn: _share(tp + tn, fp + fn),
    "ba balanced_accuracy": lambda tp, fp, tn, fn: (_share(tp, fn) + _share(tn, fp)) / 2,
    "f1 f1_score": lambda tp, fp, tn, fn: _share(2 * tp, fp + fn),
    "mcc matthews_correlation_coefficient": lambda tp, fp, tn, fn: (
        (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    ),
    "fm fowlkes_mallows_index": lambda tp, fp, tn, fn: np.sqrt(_share(tp, fp) * _share(tp, fn)),
    "bm informedness bookmaker_informedness": lambda tp, fp, tn, fn: (
        _share(tp, fn) - _share(fp, tn)
    ),
    "mk markedness deltap": lambda tp, fp, tn, fn: _share(tp, fp) - _share(fn, tn),
}
_FIGURES = {name: formula for names, formula in _FORMULAS.items() for name in names.split()}
_DECREASES = ("none", "mean", "sum", "mean_batch", "sum_batch", "mean_channel", "sum_channel")


class ConfusionMatrixMetric(Metric):
    """The figure `metric_name`, for predictions and labels of 0 or 1 with the classes on axis 1.

    It comes from the counts of all samples together, or with `calculation_method` it is the mean
    of each sample's mean over its classes. As in MindSpore, `skip_channel=False` leaves out the
    first class. `decrease` has no effect.
    """

    def __init__(
        self,
        skip_channel: bool = True,
        metric_name: str = "sensitivity",
        calculation_method: bool = False,
        decrease: str = "mean",
    ) -> None:
        check = self._check
        self.skip_channel = check.flag("skip_channel", skip_channel)
        name = check.instance("metric_name", metric_name, str).lower().replace(" ", "_")
        self.metric_name = check.choice("metric_name", name, *_FIGURES)
        self.calculation_method = check.flag("calculation_method", calculation_method)
        self.decrease = check.choice("decrease", decrease, *_DECREASES)
        self.clear()

    def clear(self) -> None:
        self._counts: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        predictions, labels = self._arrays(inputs, "predictions", "labels")
        self._check.choice("labels.shape", labels.shape, predictions.shape)
        self._check.that("labels.shape", labels.shape, labels.ndim > 1, "rank 2 or more")
        self._check.that("labels", labels, bool(_is_bit(labels).all()), "only 0 and 1")
        first = int(not self.skip_channel and labels.shape[1] > 1)
        true, right = (
            each.reshape(*labels.shape[:2], -1)[:, first:]
            for each in (labels == 1, labels == predictions)
        )
        kinds = true & right, ~true & ~right, ~true & right, true & ~right
        self._counts.append(np.sum(kinds, axis=-1, dtype=float))

    def eval(self) -> Any:
        self._require_samples(len(self._counts))
        counts, formula = np.concatenate(self._counts, axis=1), _FIGURES[self.metric_name]
        with np.errstate(invalid="ignore", divide="ignore"):
            if not self.calculation_method:
                return formula(*counts.sum((1, 2))[:, None])
            by_sample = np.ma.masked_invalid(formula(*counts)).mean(axis=1)
        self._require_samples(by_sample.count())
        return float(by_sample.mean())
