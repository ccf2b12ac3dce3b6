"""Finds files in NVIDIA's wheels, so that the checks need no toolkit."""

from importlib import metadata
from pathlib import Path


def wheel_file(wheel: str, pattern: str) -> Path:
    """The installed file of `wheel` whose path ends as `pattern`."""
    (file,) = (file for file in metadata.files(wheel) if file.match(pattern))
    return Path(file.locate())


def nvrtc_library() -> Path:
    return wheel_file("nvidia-cuda-nvrtc", "lib/libnvrtc.so.*")
