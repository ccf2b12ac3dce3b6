"""The errors of a regression."""

from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Metric, rearrange_inputs


class _MeanDistance(Metric):
    """A power of the distance to the label, summed within a sample and averaged over samples."""

    _power: int

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._error_sum = 0.0
        self._samples_num = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes predictions and labels."""
        predictions, labels = self._arrays(inputs, "predictions", "labels")
        if labels.size != predictions.size or not labels.ndim:
            expected = f"a batch with as many elements as the predictions' {predictions.shape}"
            raise ValueError(self._complaint("the labels' shape", labels.shape, expected))
        distances = np.abs(predictions.ravel().astype(np.float64) - labels.ravel())
        self._error_sum += float(np.sum(distances**self._power))
        self._samples_num += len(labels)

    def eval(self) -> float:
        return self._mean(self._error_sum, self._samples_num)


class MAE(_MeanDistance):
    """The mean absolute error of a sample."""

    _power = 1


class MSE(_MeanDistance):
    """The mean squared error of a sample."""

    _power = 2
