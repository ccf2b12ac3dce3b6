"""Mixed precision, and loss scaling."""

from mindspore.amp._levels import auto_mixed_precision
from mindspore.amp._loss_scalers import (
    DynamicLossScaler,
    LossScaler,
    StaticLossScaler,
    all_finite,
    init_status,
)
from mindspore.train.amp import *
