import pytest

from mindspore import context, parallel


@pytest.fixture(autouse=True)
def restored_context():
    """No test sees the mode or the parallel settings of another."""
    mode = context.get_context("mode")
    yield
    context.set_context(mode=mode)
    context.reset_auto_parallel_context()
    parallel.reset_algo_parameters()


@pytest.fixture(params=["GRAPH_MODE", "PYNATIVE_MODE"])
def mode(request):
    """Runs the test in each mode."""
    context.set_context(mode=getattr(context, request.param))
