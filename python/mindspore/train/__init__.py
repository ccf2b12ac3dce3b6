"""Training and evaluating a network, and saving what it has learnt."""

from mindspore.train import amp, callback
from mindspore.train.amp import build_train_network
from mindspore.train.loss_scale_manager import (
    DynamicLossScaleManager,
    FixedLossScaleManager,
    LossScaleManager,
)
from mindspore.train.model import Model
from mindspore.train.serialization import load_checkpoint, load_param_into_net, save_checkpoint

__all__ = [
    "DynamicLossScaleManager",
    "FixedLossScaleManager",
    "LossScaleManager",
    "Model",
    "amp",
    "build_train_network",
    "load_checkpoint",
    "load_param_into_net",
    "save_checkpoint",
]
