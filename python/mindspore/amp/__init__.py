"""Mixed precision, under its shorter name."""

from mindspore.train.amp import *
