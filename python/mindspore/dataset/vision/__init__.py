"""Transforms of images."""

from mindspore.dataset.vision import c_transforms, py_transforms, transforms, utils
from mindspore.dataset.vision.transforms import *
from mindspore.dataset.vision.utils import Border, Inter

__getattr__ = transforms.__getattr__
