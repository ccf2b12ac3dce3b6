"""Transforms of images."""

from mindspore.dataset.vision import c_transforms, py_transforms, utils
from mindspore.dataset.vision.utils import Border, Inter
