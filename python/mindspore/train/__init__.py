"""Training and evaluating a network, and saving what it has learnt."""

from mindspore.nn.metrics import *
from mindspore.train import (
    amp as amp,
    callback,
    serialization,
    summary as summary,
    train_thor as train_thor,
)
from mindspore.train.amp import build_train_network
from mindspore.train.callback import *
from mindspore.train.dataset_helper import DatasetHelper, connect_network_with_dataset
from mindspore.train.loss_scale_manager import (
    DynamicLossScaleManager,
    FixedLossScaleManager,
    LossScaleManager,
)
from mindspore.train.model import Model
from mindspore.train.serialization import (
    build_searched_strategy,
    export,
    load,
    load_checkpoint,
    load_distributed_checkpoint,
    load_param_into_net,
    merge_sliced_parameter,
    restore_group_info_list,
    save_checkpoint,
)
from mindspore.train.summary import SummaryRecord

__all__ = [
    "DatasetHelper",
    "DynamicLossScaleManager",
    "FixedLossScaleManager",
    "LossScaleManager",
    "Model",
    "SummaryRecord",
    "build_searched_strategy",
    "build_train_network",
    "connect_network_with_dataset",
    "export",
    "load",
    "load_checkpoint",
    "load_distributed_checkpoint",
    "load_param_into_net",
    "merge_sliced_parameter",
    "restore_group_info_list",
    "save_checkpoint",
]
__all__ += callback.__all__
__all__ += list(serialization._UNIMPLEMENTED.split())

__getattr__ = serialization._unimplemented
