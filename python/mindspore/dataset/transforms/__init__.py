"""Transforms for columns of any kind."""

from mindspore.dataset.transforms import c_transforms, py_transforms
