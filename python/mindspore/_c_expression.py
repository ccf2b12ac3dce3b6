"""The few names that programs take from MindSpore's own extension module."""

from mindspore.common.tensor import Tensor

__all__ = ["Tensor", "security"]


class security:  # noqa: N801
    @staticmethod
    def enable_security() -> bool:
        """Whether this is a build without `Print` and the other means of debugging."""
        return False
