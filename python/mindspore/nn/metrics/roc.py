"""The receiver operating characteristic, and the area under a curve."""

from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Array, Metric, _rows, rearrange_inputs


class ROC(Metric):
    """The rates of false and of true positives at each threshold, and the thresholds.

    Scores with an axis 1 for `class_num` classes give three lists, with a curve for each class.
    """

    def __init__(self, class_num: int | None = None, pos_label: int | None = None) -> None:
        self.class_num = None if class_num is None else self._check.count("class_num", class_num)
        self.pos_label = None if pos_label is None else self._check.integer("pos_label", pos_label)
        self.clear()

    def clear(self) -> None:
        self._scores: list[Array] = []
        self._labels: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        scores, labels = self._arrays(inputs, "scores", "labels")
        if scores.shape == labels.shape:
            self._check.choice("class_num", self.class_num, None, 1)
            self._scores.append(scores.ravel())
        else:
            self._check.choice("labels.shape", labels.shape, scores.shape[:1] + scores.shape[2:])
            self._check.choice("class_num", self.class_num, scores.shape[1])
            self._check.choice("pos_label", self.pos_label, None)
            self._scores.append(_rows(scores))
        self._labels.append(labels.ravel())

    def eval(self) -> tuple[Any, ...]:
        self._require_samples(len(self._scores))
        scores, labels = np.concatenate(self._scores), np.concatenate(self._labels)
        if scores.ndim == 1:
            return self._curve(scores, labels == (1 if self.pos_label is None else self.pos_label))
        curves = (self._curve(column, labels == i) for i, column in enumerate(scores.T))
        return tuple(map(list, zip(*curves, strict=True)))

    def _curve(self, scores: Array, is_positive: Array) -> tuple[Array, Array, Array]:
        if is_positive.all() or not is_positive.any():
            raise ValueError("ROC: the labels are all on one side; expected both kinds.")
        levels, level_of = np.unique(scores, return_inverse=True)
        false, true = (
            np.bincount(level_of[side], minlength=len(levels) + 1)[::-1].cumsum() / side.sum()
            for side in (~is_positive, is_positive)
        )
        return false, true, np.append(levels, levels[-1] + 1)[::-1]


def auc(x: Array, y: Array, reorder: bool = False) -> float:
    """The area under the lines through the points. Without `reorder`, x must be monotonic."""
    if not (isinstance(x, np.ndarray) and isinstance(y, np.ndarray)):
        raise TypeError(f"auc: got a {type(x).__name__} and a {type(y).__name__}; expected arrays.")
    if not len(x) == len(y) == x.size == y.size > 1:
        raise ValueError(
            f"auc: the shapes are {x.shape} and {y.shape}; expected equal lengths above 1."
        )
    x, y = x.ravel().astype(float), y.ravel().astype(float)
    if reorder:
        order = np.lexsort((y, x))
        x, y = x[order], y[order]
    widths = np.diff(x)
    if widths.min() < 0 < widths.max():
        raise ValueError("auc: 'x' both rises and falls; expected one direction, or 'reorder'.")
    return float(np.abs(widths) @ (y[1:] + y[:-1]) / 2)
