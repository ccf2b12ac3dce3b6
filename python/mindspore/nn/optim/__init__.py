"""The optimizers."""

from mindspore._unimplemented import unimplemented_names
from mindspore.nn.optim.ada_grad import Adagrad
from mindspore.nn.optim.adam import Adam, AdamWeightDecay
from mindspore.nn.optim.lamb import Lamb
from mindspore.nn.optim.momentum import Momentum
from mindspore.nn.optim.optimizer import Optimizer
from mindspore.nn.optim.rmsprop import RMSProp
from mindspore.nn.optim.sgd import SGD

__all__ = ["SGD", "Adagrad", "Adam", "AdamWeightDecay", "Lamb", "Momentum", "Optimizer", "RMSProp"]
__getattr__ = unimplemented_names(__name__, "thor")
