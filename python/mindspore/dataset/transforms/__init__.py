"""Transforms for columns of any kind."""

from mindspore.dataset.transforms import (
    c_transforms as c_transforms,
    py_transforms as py_transforms,
    transforms,
)
from mindspore.dataset.transforms.transforms import *

__getattr__ = transforms.__getattr__
