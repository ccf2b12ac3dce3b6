import os
from pathlib import Path

import pytest

import porcini
from mindspore import context, parallel
from mindspore.parallel._cost_model_context import reset_cost_model_context
from porcini import _devices

# The CUDA double takes a tenth of a second to compile each distinct kernel. So `make test-cuda`
# runs only the tests marked `device`: these, and those that mark themselves.
ON_EVERY_DEVICE = (
    "cuda/*",
    "python/test_aliasing.py",
    "python/test_command_line.py",
    "python/test_detection.py",
    "python/test_examples.py",
    "python/test_graphs.py",
    "python/test_indexing.py",
    "python/test_operators.py",
    "python/test_parameters.py",
    "python/test_processes.py",
    "python/test_tensor.py",
    "checkpoints/test_checkpoint_networks.py",
    "model/test_model.py",
    "training/test_loss_scaling.py",
)


def pytest_addoption(parser):
    parser.addoption("--part", default="1/1", metavar="I/N", help="run every Nth test from the Ith")


def pytest_sessionstart():
    # PyTorch loads the real NVRTC, which would then answer to the name of the double's.
    if os.environ.get("PORCINI_REQUIRE_GPU") == "1":
        _devices.gpus()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    part, count = map(int, config.getoption("part").split("/"))
    items[:] = items[part - 1 :: count]
    paths = {path for pattern in ON_EVERY_DEVICE for path in Path(__file__).parent.glob(pattern)}
    for item in items:
        if item.path in paths:
            item.add_marker("device")


@pytest.fixture(autouse=True, scope="session")
def outside_the_checkout(tmp_path_factory):
    """What a test writes to a relative path never lands among the sources."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


def pytest_runtest_logfinish():
    """A fault on a card lasts, so it ends the worker. xdist blames the test and starts another."""
    if "PYTEST_XDIST_WORKER" in os.environ and os.environ.get("PORCINI_REQUIRE_GPU") == "1":
        try:
            porcini.synchronize()
        except RuntimeError:
            os._exit(1)


@pytest.fixture(autouse=True)
def restored_context():
    """No test sees the mode or the parallel settings of another."""
    mode = context.get_context("mode")
    yield
    context.set_context(mode=mode)
    context.reset_auto_parallel_context()
    parallel.reset_algo_parameters()
    reset_cost_model_context()


@pytest.fixture(params=["GRAPH_MODE", "PYNATIVE_MODE"])
def mode(request):
    """Runs the test in each mode."""
    context.set_context(mode=getattr(context, request.param))
