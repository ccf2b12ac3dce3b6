"""What programs import from `serialization` to write a checkpoint loader of their own."""

import os
from typing import Any

from mindspore import context
from mindspore._checkparam import Validator
from mindspore.train._checkpoint_file import _DTYPES
from mindspore.train._checks import Check
from mindspore.train.checkpoint_pb2 import Checkpoint

__all__ = [
    "Checkpoint",
    "Validator",
    "_check_checkpoint_param",
    "context",
    "tensor_to_ms_type",
    "tensor_to_np_type",
]

tensor_to_ms_type = dict(_DTYPES)
tensor_to_np_type = {name: dtype.numpy.type for name, dtype in _DTYPES.items()}


def _check_checkpoint_param(ckpt_file_name: str, filter_prefix: Any = None) -> tuple[str, Any]:
    """The file's real path, and None or a sequence of prefixes."""
    check = Check("load_checkpoint")
    check.types(str, ckpt_file_name=ckpt_file_name)
    check.prefixes("filter_prefix", filter_prefix)
    if not (ckpt_file_name.endswith(".ckpt") and os.path.isfile(ckpt_file_name)):
        check.fail("ckpt_file_name", ckpt_file_name, "a .ckpt file that exists")
    prefixes = (filter_prefix,) if isinstance(filter_prefix, str) else filter_prefix
    return os.path.realpath(ckpt_file_name), prefixes
