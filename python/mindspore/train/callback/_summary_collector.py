"""A name that scripts import even when they collect no summaries."""

from typing import Any

from mindspore.train.callback._callback import Callback


class SummaryCollector(Callback):
    """Not implemented: making one raises."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("SummaryCollector: summaries are not implemented.")
