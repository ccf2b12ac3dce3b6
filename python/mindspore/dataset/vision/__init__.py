"""Transforms of images."""

from mindspore.dataset.vision import (
    c_transforms as c_transforms,
    py_transforms as py_transforms,
    transforms,
    utils as utils,
)
from mindspore.dataset.vision.transforms import *
from mindspore.dataset.vision.utils import Border as Border, Inter as Inter

__getattr__ = transforms.__getattr__
