import pytest

from mindspore import context


@pytest.fixture
def target(monkeypatch):
    """Sets the target that programs read back, and leaves the work on the default device."""
    return lambda name: monkeypatch.setitem(context._options.values, "device_target", name)
