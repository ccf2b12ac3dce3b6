"""Turns whatever goes wrong in parsing a user's file into one error that names the file."""

import json
from types import TracebackType


class Reading:
    """Inside it, code may index and convert parsed data as if that had the right structure."""

    def __init__(self, place: object) -> None:
        self.place = place  # The block may make it more exact as it goes.

    def __enter__(self) -> "Reading":
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        if not isinstance(error, Exception) or type(error) is RuntimeError:
            return
        if isinstance(error, KeyError):
            cause = f"it lacks {error}"
        elif isinstance(error, UnicodeDecodeError):
            cause = f"it has the byte {error.object[error.start]:#x}; expected text in UTF-8"
        elif isinstance(error, json.JSONDecodeError):
            cause = f"it is not valid JSON: {error}"
        else:
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise RuntimeError(f"cannot read {self.place}: {cause.rstrip('.')}.") from None
