"""The loss as a metric."""

from typing import Any

import numpy as np

from mindspore.nn.metrics.metric import Metric, rearrange_inputs


class Loss(Metric):
    """The mean of the batches' losses. A short batch weighs as much as a full one."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._sum_loss = 0.0
        self._total_num = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes a batch's loss, or the loss of each of its samples."""
        [loss] = self._arrays(inputs, "the loss")
        if loss.ndim > 1:
            raise ValueError(self._complaint("the loss's shape", loss.shape, "one axis at most"))
        self._sum_loss += float(loss.mean(dtype=np.float64))
        self._total_num += 1

    def eval(self) -> float:
        return self._mean(self._sum_loss, self._total_num)
