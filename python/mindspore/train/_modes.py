"""Switching networks between training and inference."""

import contextlib
import contextvars
from collections.abc import Iterator

from mindspore.nn.cell import Cell

_is_training = contextvars.ContextVar("is_training", default=False)


@contextlib.contextmanager
def training(network: Cell) -> Iterator[None]:
    token = _is_training.set(True)
    try:
        network.set_train()
        yield
    finally:
        _is_training.reset(token)


@contextlib.contextmanager
def inferring(network: Cell, phase: str) -> Iterator[None]:
    """The network stays so afterwards, unless a training run is waiting to go on."""
    cells = [cell for _, cell in network.cells_and_names()] if _is_training.get() else []
    before = [(cell, cell.training, cell.phase) for cell in cells]
    try:
        network.set_train(False).phase = phase
        yield
    finally:
        for cell, was_training, its_phase in before:
            cell.add_flags(training=was_training).phase = its_phase
