"""Finds the user's own line among the framework's frames."""

import inspect
import os
import traceback
import warnings
from collections.abc import Iterable
from types import CodeType, FrameType

_SITE = os.path.dirname(os.path.dirname(__file__))
_PACKAGES = tuple(os.path.join(_SITE, package, "") for package in ("mindspore", "porcini"))


def is_users(code: CodeType) -> bool:
    return not code.co_filename.startswith(_PACKAGES)


def _first_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    lines = (
        f"{frame.f_code.co_filename}:{line}" for frame, line in frames if is_users(frame.f_code)
    )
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
    level = next((level for level, (frame, _) in frames if is_users(frame.f_code)), 1)
    warnings.warn(message, category, stacklevel=level)


def shorten_traceback(error: BaseException) -> None:
    """Drops the framework's frames, but for the first, the last, and each layer's `construct`."""
    entry = error.__traceback__
    if os.environ.get("PORCINI_TRACEBACK") == "full":
        return
    while entry is not None and (inner := entry.tb_next) is not None:
        code = inner.tb_frame.f_code
        if is_users(code) or code.co_name == "construct" or inner.tb_next is None:
            entry = inner
        else:
            entry.tb_next = inner.tb_next
