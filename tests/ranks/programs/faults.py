"""The last rank goes wrong in the way that the argument names."""

import os
import signal
import sys
import time

FAULT = sys.argv[1]
if FAULT == "raises early" and os.environ["PMI_RANK"] == "1":
    raise KeyError("before init")

from harness import RANK, SIZE, report  # noqa: E402
from nets import Perceptron, batch_for, share_of, step_for, use  # noqa: E402

import mindspore as ms  # noqa: E402
from mindspore import ops  # noqa: E402

fault = FAULT if RANK == SIZE - 1 else None
use("semi_auto_parallel", device_num=2 * SIZE if fault == "device_num" else SIZE)
net = Perceptron().cut(SIZE)
if fault == "strategy":
    net.second.matmul.shard(((SIZE, 1), (1, 1)))
step, batch = step_for(net), share_of(batch_for(Perceptron, 0), RANK, SIZE)
step(*batch)
ms.save_checkpoint(net, "last.ckpt")

if fault == "raises":
    raise KeyError("a fault of this rank's")
if fault == "exits":
    sys.exit(3)
if fault == "is killed":
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
if FAULT == "raises":
    time.sleep(3600)
if FAULT == "shape":
    ops.AllReduce()(ms.Tensor([1.0] * (1 + RANK), ms.float32))
if FAULT == "tag":
    (ops.Send(1, 0) if fault else ops.Receive(2, 1, [], ms.int64))(ms.Tensor(1))
if FAULT == "circle":  # The last rank waits for rank 1, which waits in a collective.
    ops.Receive(0, 1, [], ms.int64)() if fault else ops.AllReduce()(ms.Tensor(1))
if FAULT == "eager":

    @ms.ms_function
    def total(x):
        y = ops.AllReduce()(x)
        return y * float(y) if x > 0 else y

    for _ in range(2):
        total(ms.Tensor(float(RANK), ms.float32))
ms.save_checkpoint(net, "last.ckpt")
step(*batch)
report()
