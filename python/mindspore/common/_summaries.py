"""Carries what the summary operators see to the `SummaryRecord`s that are open."""

import weakref
from collections.abc import Callable
from typing import Any

from mindspore.common import _checks
from mindspore.common.tensor import Tensor

_IMAGE_RANK = 4

# By kind, what a summary's tensor must be.
KINDS: dict[str, tuple[str, Callable[[Tensor], bool]]] = {
    "scalar": ("one element", lambda x: x.size == 1),
    "image": ("(N, C, H, W)", lambda x: x.ndim == _IMAGE_RANK),
    "histogram": ("an axis or more", lambda x: x.ndim > 0),
    "tensor": ("any shape", lambda x: True),
}

open_records: "weakref.WeakSet[Any]" = weakref.WeakSet()


def check(subject: str, kind: str, name: str, value: Tensor) -> None:
    _checks.require_type(subject, str, "a str", name=name)
    _checks.require(subject, name != "", "a tag", name=name)
    _checks.require_tensors(subject, value=value)
    expected, holds = KINDS[kind]
    _checks.require(subject, holds(value), expected, value=value)


def offer(kind: str, name: str, value: Tensor) -> None:
    for record in list(open_records):
        record._hear(kind, name, value)
