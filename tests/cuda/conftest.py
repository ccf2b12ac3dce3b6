import os
from pathlib import Path

import pytest

from mindspore import context
from porcini import _devices


@pytest.fixture
def on_gpu(monkeypatch):
    """Runs the test on a card or the double. Without one it is skipped, unless one is required."""
    survey = _devices.gpus()
    if not survey.devices and os.environ.get("PORCINI_REQUIRE_GPU") != "1":
        pytest.skip(survey.problem)
    before = context.get_context("device_target")
    # An option that was never set must not stay set to the default that it read as.
    monkeypatch.setattr(context._options, "values", dict(context._options.values))
    context.set_context(device_target="GPU")
    yield
    context.set_context(device_target=before)


@pytest.fixture
def double():
    """The folder of the stand-ins. The test is skipped unless they are in use."""
    folder = Path(os.environ.get("LD_LIBRARY_PATH", "").split(":")[0])
    if folder.name != "double":
        pytest.skip("it needs the double")
    return folder.resolve()
