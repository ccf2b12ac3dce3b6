"""Code that `Model` runs at the start and end of a run, an epoch or a step."""

from mindspore._unimplemented import unimplemented_names
from mindspore.train.callback._callback import Callback, LambdaCallback, RunContext
from mindspore.train.callback._callback import CallbackManager as _CallbackManager
from mindspore.train.callback._callback import InternalCallbackParam as _InternalCallbackParam
from mindspore.train.callback._checkpoint import ModelCheckpoint
from mindspore.train.callback._checkpoint_config import CheckpointConfig
from mindspore.train.callback._lr_scheduler_callback import LearningRateScheduler
from mindspore.train.callback._monitors import History, LossMonitor, TimeMonitor
from mindspore.train.callback._plateau import EarlyStopping, ReduceLROnPlateau
from mindspore.train.callback._summary_collector import SummaryCollector

__all__ = [
    "Callback",
    "CheckpointConfig",
    "EarlyStopping",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "LossMonitor",
    "ModelCheckpoint",
    "ReduceLROnPlateau",
    "RunContext",
    "SummaryCollector",
    "TimeMonitor",
]

__getattr__ = unimplemented_names(__name__, "FederatedLearningManager SummaryLandscape")
