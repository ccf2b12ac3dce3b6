"""Mixed precision, under its shorter name."""

from mindspore.amp._loss_scalers import (
    DynamicLossScaler,
    LossScaler,
    StaticLossScaler,
    all_finite,
    init_status,
)
from mindspore.train.amp import *
