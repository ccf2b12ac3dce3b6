"""Pipelines that read, transform and batch data beside training."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from mindspore.dataset import engine, text as text, transforms as transforms
from mindspore.dataset.core import config
from mindspore.dataset.engine import *

if TYPE_CHECKING:
    from mindspore.dataset import vision as vision

sys.modules[f"{__name__}.config"] = config


def __getattr__(name: str) -> Any:
    if name == "vision":  # It loads OpenCV and Pillow, which only pipelines of images need.
        return importlib.import_module(f"{__name__}.vision")
    return getattr(engine, name)
