"""The loss functions."""

from mindspore.nn.loss.loss import (
    BCELoss,
    BCEWithLogitsLoss,
    L1Loss,
    LossBase,
    MAELoss,
    MSELoss,
    RMSELoss,
    SmoothL1Loss,
    SoftmaxCrossEntropyWithLogits,
)

__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "L1Loss",
    "LossBase",
    "MAELoss",
    "MSELoss",
    "RMSELoss",
    "SmoothL1Loss",
    "SoftmaxCrossEntropyWithLogits",
]
