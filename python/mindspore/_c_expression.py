"""The few names that programs take from MindSpore's own extension module."""

from mindspore._unimplemented import unimplemented_names
from mindspore.common.tensor import Tensor

__all__ = ["Tensor", "security"]
__getattr__ = unimplemented_names(__name__, "init_exec_dataset")


class security:  # noqa: N801
    @staticmethod
    def enable_security() -> bool:
        """Whether this is a build without `Print` and the other means of debugging."""
        return False
