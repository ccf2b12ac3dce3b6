"""How far a prediction can be trusted."""

from mindspore.nn.metrics._tally import Tally
from mindspore.nn.metrics.metric import Array


class Precision(Tally):
    """The share of the predicted positives that are true."""

    def _chances(self, predicted: Array, actual: Array) -> Array:
        return predicted
