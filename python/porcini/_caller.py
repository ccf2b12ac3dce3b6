"""Finds the user's own line among the framework's frames."""

import inspect
import os
import traceback
import warnings
from collections.abc import Iterable
from types import FrameType

_SITE = os.path.dirname(os.path.dirname(__file__))
_PACKAGES = tuple(os.path.join(_SITE, package, "") for package in ("mindspore", "porcini"))


def _is_users(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(_PACKAGES)


def _first_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    lines = (f"{frame.f_code.co_filename}:{line}" for frame, line in frames if _is_users(frame))
    return next(lines, "")


def calling_line() -> str:
    """`file:line` of the call into the framework."""
    return _first_line(traceback.walk_stack(inspect.currentframe()))


def raising_line(error: BaseException) -> str:
    """`file:line` of the call that raised `error`."""
    return _first_line(reversed(list(traceback.walk_tb(error.__traceback__))))


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Warns at the call into the framework."""
    frames = enumerate(traceback.walk_stack(inspect.currentframe()), start=1)
    level = next((level for level, (frame, _) in frames if _is_users(frame)), 1)
    warnings.warn(message, category, stacklevel=level)
