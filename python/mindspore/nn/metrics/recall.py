"""How much of the truth is found."""

from mindspore.nn.metrics._tally import Tally
from mindspore.nn.metrics.metric import Array


class Recall(Tally):
    """The share of the actual positives that are predicted."""

    def _chances(self, predicted: Array, actual: Array) -> Array:
        return actual
