"""Reading what a step returns."""

from typing import Any

import numpy as np

from mindspore.common.tensor import Tensor


def loss_of(outputs: Any) -> Any:
    """The mean of the first output, as a float. Outputs with no tensor there come back whole."""
    first = outputs[0] if isinstance(outputs, tuple | list) and outputs else outputs
    return float(np.mean(first.asnumpy())) if isinstance(first, Tensor) else outputs
