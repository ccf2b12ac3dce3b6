"""Mixed precision, and loss scaling."""

from mindspore.amp._levels import auto_mixed_precision as auto_mixed_precision
from mindspore.amp._loss_scalers import (
    DynamicLossScaler as DynamicLossScaler,
    LossScaler as LossScaler,
    StaticLossScaler as StaticLossScaler,
    all_finite as all_finite,
    init_status as init_status,
)
from mindspore.train.amp import *
