import multiprocessing
import threading

import pytest

import mindspore.dataset as ds
from mindspore.common import seed


@pytest.fixture(autouse=True)
def seeded_and_tidy(monkeypatch):
    """Each test has a fixed seed, and must leave no worker behind."""
    monkeypatch.setattr(seed.shared, "global_seed", None)
    ds.config.set_seed(7)
    yield
    ds.config._options.reset()
    for thread in threading.enumerate():
        if thread.name.startswith("dataset"):
            thread.join(10)
            assert not thread.is_alive()
    assert not multiprocessing.active_children()
