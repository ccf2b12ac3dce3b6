"""Two ranks: through NCCL if each has a card, and through the host if they share one."""

import subprocess
import sys

import pytest

from porcini import _devices, _launch

PROGRAM = """
import numpy as np
import mindspore as ms
from mindspore import communication, ops

communication.init()
rank, other = communication.get_rank(), 1 - communication.get_rank()
communication.create_group("backwards", [1, 0])
xs = np.arange(8, dtype="float32").reshape(2, 2, 2)
swap = ops.NeighborExchange([other], [other], ([2, 2],), ([2, 2],), ms.float32)
for operator, want in (
    (ops.AllReduce(), xs.sum(0)),
    (ops.ReduceScatter("max"), xs.max(0)[rank : rank + 1]),
    (ops.AllGather("backwards"), np.concatenate(xs[::-1])),
    (ops.AlltoAll(2, 0, 0), xs[:, rank]),
    (lambda x: swap((x,))[0], xs[other]),
):
    np.testing.assert_array_equal(operator(ms.Tensor(xs[rank])).asnumpy(), want)
"""


@pytest.mark.usefixtures("on_gpu")
@pytest.mark.parametrize("shares_gpu", [False, True])
def test_collectives(tmp_path, shares_gpu):
    pytest.importorskip("mpi4py")
    cards, launcher = _devices.gpus().devices, _launch.find_launcher()
    is_double = cards[0].startswith("Test double")  # It has any card that a process names.
    if not is_double and (launcher is None or len(cards) < 2 - shares_gpu):
        pytest.skip("it needs mpiexec, and for NCCL two cards")
    command = [launcher]
    for visible in "0", "0" if shares_gpu else "1":
        command += ["-n", "1", "env", f"CUDA_VISIBLE_DEVICES={visible}"]
        command += [sys.executable, "-c", PROGRAM, ":"]
    done = subprocess.run(
        command[:-1], cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == 0, done.stderr
    assert ("some ranks share a GPU" in done.stderr) == shares_gpu
    assert any(tmp_path.glob("nccl-*/*")) == (is_double and not shares_gpu)
