"""Accuracy with several guesses."""

from typing import Any

import numpy as np

from mindspore.nn.metrics.accuracy import Accuracy
from mindspore.nn.metrics.metric import Array


class TopKCategoricalAccuracy(Accuracy):
    """The share of samples whose label is among the `k` best scores. The first wins a tie."""

    def __init__(self, k: int) -> None:
        if not isinstance(k, int):
            raise TypeError(self._complaint("'k'", k, "int"))
        if k < 1:
            raise ValueError(self._complaint("'k'", k, "1 or more"))
        self.k = k
        super().__init__()

    def _correct(self, scores: Array, labels: Array) -> Any:
        ranking = np.argsort(-scores.astype(np.float64), axis=1, kind="stable")
        return (ranking[:, : self.k] == labels[:, None]).any(axis=1)


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of samples whose label has the best score."""

    def __init__(self) -> None:
        super().__init__(k=1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of samples whose label is among the five best scores."""

    def __init__(self) -> None:
        super().__init__(k=5)
