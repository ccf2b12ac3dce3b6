"""Precision and recall in one figure."""

from mindspore.nn.metrics._tally import Tally
from mindspore.nn.metrics.metric import Array


class Fbeta(Tally):
    """The harmonic mean of precision and recall, in which recall weighs `beta ** 2` as much."""

    def __init__(self, beta: float) -> None:
        if not isinstance(beta, int | float):
            raise TypeError(self._complaint("'beta'", beta, "a number"))
        if not beta > 0:
            raise ValueError(self._complaint("'beta'", beta, "a positive number"))
        self.beta = beta
        super().__init__()

    def _chances(self, predicted: Array, actual: Array) -> Array:
        weight = self.beta**2
        return (predicted + weight * actual) / (1 + weight)


class F1(Fbeta):
    """The harmonic mean of precision and recall."""

    def __init__(self) -> None:
        super().__init__(beta=1.0)
