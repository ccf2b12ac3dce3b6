"""What a float status looks at, in place of the flag that Ascend's arithmetic units raise."""

import threading
import weakref
from collections.abc import Callable
from typing import Any

from mindspore.common import _tree
from mindspore.common.tensor import Tensor


class _Latest(threading.local):
    # The status that was cleared last, while it lives.
    status: Callable[[], Tensor | None] = staticmethod(lambda: None)


_latest = _Latest()
_ANY_STATUS = object()


def clear(status: Tensor) -> None:
    vars(status)["_watched"] = []
    _latest.status = weakref.ref(status)


def watch(values: Any, only_for: Any = _ANY_STATUS) -> None:
    """Has the status that is waiting to be read, if there is one, look at these tensors too."""
    status = _latest.status()
    if status is not None and (only_for is _ANY_STATUS or only_for is status):
        vars(status).get("_watched", []).extend(_tree.tensors_in(values)[0])


def take_watched(status: Tensor) -> list[Tensor]:
    watched: list[Tensor] = vars(status).pop("_watched", [])
    return list({id(each): each for each in watched}.values())
