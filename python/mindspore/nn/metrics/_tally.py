"""What precision, recall and the F-scores count."""

import abc
from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Array, EvaluationBase, rearrange_inputs


class Tally(EvaluationBase):
    """Hits, as a share of what was predicted, of what was true, or of a blend of the two.

    They are counted for each class or, for "multilabel", for each sample.
    """

    @abc.abstractmethod
    def _chances(self, predicted: Array, actual: Array) -> Array:
        """What the hits are divided by."""

    def clear(self) -> None:
        super().clear()
        # Blocks of three rows: hits, predicted and actual.
        self._counts: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes scores and labels."""
        scores, labels = self._samples(inputs)
        if self._type == "multilabel":
            self._counts.append(np.count_nonzero([scores * labels, scores, labels], axis=2))
        else:
            self._counts = [sum(self._counts, self._by_class(scores.argmax(axis=1), labels))]

    def eval(self, average: bool = False) -> Array | float:
        """Each share, which is 0 where there was no chance of a hit, or else their mean."""
        if not isinstance(average, bool):
            raise TypeError(self._complaint("'average'", average, "bool"))
        self._require_samples(len(self._counts))
        hits, predicted, actual = np.concatenate(self._counts, axis=1)
        shares: Array = hits / np.where(hits, self._chances(predicted, actual), 1)
        return float(shares.mean()) if average else shares

    def _by_class(self, guesses: Array, labels: Array) -> Array:
        classes = self._class_num
        if (strays := labels[~np.isin(labels, np.arange(classes))]).size:
            expected = f"a class from 0 to {classes - 1}"
            raise ValueError(self._complaint("a label", strays.item(0), expected))
        counted = guesses[guesses == labels], guesses, labels.astype(np.intp)
        return np.stack([np.bincount(each, minlength=classes) for each in counted])
