"""The quality of a translation and of a language model."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Metric, rearrange_inputs

_LEAST_PROBABILITY = 1e-10


class BleuScore(Metric):
    """BLEU (Papineni et al., 2002). `update` takes sentences, and several references for each.

    `smooth` adds 1 to each count.
    """

    def __init__(self, n_gram: int = 4, smooth: bool = False) -> None:
        self.n_gram = self._check.choice(
            "n_gram", self._check.integer("n_gram", n_gram), 1, 2, 3, 4
        )
        self.smooth = self._check.flag("smooth", smooth)
        self.clear()

    def clear(self) -> None:
        self._matched, self._offered = np.zeros((2, self.n_gram))
        self._sentences = self._reference_length = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        self._check.choice("len(inputs)", len(inputs), 2)
        self._check.choice("len(reference_corpus)", len(inputs[1]), len(inputs[0]))
        for sentence, references in zip(*inputs, strict=True):
            self._sentences += 1
            self._reference_length += min(
                map(len, references), key=lambda n: abs(n - len(sentence))
            )
            for i in range(self.n_gram):
                offered = _phrases(sentence, i + 1)
                allowed = functools.reduce(operator.or_, (_phrases(x, i + 1) for x in references))
                self._matched[i] += (offered & allowed).total()
                self._offered[i] += offered.total()

    def eval(self) -> float:
        self._require_samples(self._sentences)
        if not self._matched.all():
            return 0.0
        precisions = (self._matched + self.smooth) / (self._offered + self.smooth)
        brevity = min(1 - self._reference_length / self._offered[0], 0)
        return math.exp(brevity + np.log(precisions).mean())


def _phrases(words: Sequence[Any], length: int) -> Counter[tuple[Any, ...]]:
    return Counter(tuple(words[i : i + length]) for i in range(len(words) - length + 1))


class Perplexity(Metric):
    """The reciprocal of the geometric mean of the labels' probabilities, along the last axis."""

    def __init__(self, ignore_label: int | None = None) -> None:
        if ignore_label is not None:
            self._check.integer("ignore_label", ignore_label)
        self.ignore_label = ignore_label
        self.clear()

    def clear(self) -> None:
        self._surprise, self._count = 0.0, 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        probabilities, labels = self._arrays(inputs, "probabilities", "labels")
        rows, labels = probabilities.reshape(-1, probabilities.shape[-1]), labels.ravel()
        if len(rows) != len(labels):
            raise RuntimeError(self._complaint("the number of labels", len(labels), f"{len(rows)}"))
        (kept,) = np.nonzero(labels != self.ignore_label)
        chosen = rows[kept, labels[kept].astype(int)].astype(float)
        self._surprise -= np.log(np.maximum(chosen, _LEAST_PROBABILITY)).sum()
        self._count += len(kept)

    def eval(self) -> float:
        return math.exp(self._mean(self._surprise, self._count))
