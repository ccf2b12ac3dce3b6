"""The loss functions."""

from mindspore.nn.loss.likelihoods import CrossEntropyLoss, KLDivLoss, NLLLoss, SampledSoftmaxLoss
from mindspore.nn.loss.loss import (
    BCELoss,
    BCEWithLogitsLoss,
    HuberLoss,
    L1Loss,
    LossBase,
    MAELoss,
    MSELoss,
    RMSELoss,
    SmoothL1Loss,
    SoftmaxCrossEntropyWithLogits,
)
from mindspore.nn.loss.margins import CosineEmbeddingLoss, MarginRankingLoss, SoftMarginLoss
from mindspore.nn.loss.segmentation import DiceLoss, FocalLoss, MultiClassDiceLoss

__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "CosineEmbeddingLoss",
    "CrossEntropyLoss",
    "DiceLoss",
    "FocalLoss",
    "HuberLoss",
    "KLDivLoss",
    "L1Loss",
    "LossBase",
    "MAELoss",
    "MSELoss",
    "MarginRankingLoss",
    "MultiClassDiceLoss",
    "NLLLoss",
    "RMSELoss",
    "SampledSoftmaxLoss",
    "SmoothL1Loss",
    "SoftMarginLoss",
    "SoftmaxCrossEntropyWithLogits",
]
