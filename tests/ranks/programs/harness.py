"""Each program here is run by every rank of a job. A failed check ends the job."""

import numpy as np

from mindspore import context
from mindspore.communication import get_group_size, get_rank, init

init()
RANK, SIZE = get_rank(), get_group_size()


def assert_close(got, want, subject=""):
    assert got.shape == np.shape(want), (subject, got.shape, np.shape(want))
    np.testing.assert_allclose(got.asnumpy(), want, rtol=1e-3, atol=2e-5, err_msg=subject)


def in_both_modes(*checks):
    for mode in context.PYNATIVE_MODE, context.GRAPH_MODE:
        context.set_context(mode=mode)
        for check in checks:
            context.reset_auto_parallel_context()
            check()


def report():
    print(f"rank {RANK} passed\n", end="", flush=True)
