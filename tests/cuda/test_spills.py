"""NVIDIA's assembler keeps the kernels of the benchmarks in registers."""

import os
import re
import subprocess
import sys
from pathlib import Path

from compile_all import TARGETS, compile_source, joined

# A kernel's source depends on alignments, and not on sizes once they are not small. So these are
# the kernels of the real sizes. They are loaded, and so recorded, without being run.
PROGRAM = """
import networks, numpy as np, porcini
from kits import Porcini
from mindspore import Tensor, ops

def load(function, *arrays):
    porcini.kernels(function, *map(Tensor, arrays))

class Kit(Porcini):
    def _run(self, cell, *arrays):
        load(cell, *arrays)

def assign(anchors, boxes):
    overlaps = ops.IOU()(anchors, boxes)
    return ops.ArgMaxWithValue(0)(overlaps), ops.ArgMaxWithValue(1)(overlaps)

cube, boxes = np.zeros((64, 64, 64), "float32"), np.zeros((4096, 4), "float32")
for axis in range(3):
    load(ops.ArgMaxWithValue(axis), cube)
load(lambda x: ops.Concat(1)((x, x)), cube)
load(ops.Unstack(-1), boxes)
load(ops.IOU(), boxes, boxes)
load(assign, boxes, boxes)

kit, labels = Kit(half=True), np.zeros(8, "int32")
normed = lambda inputs: networks._normed(kit, inputs, 64, 3)
branch = kit.sequence(normed(64), kit.relu(), normed(64))
layers = [normed(3), kit.relu(), kit.max_pool(3, 2), networks._residual(kit, branch), kit.relu()]
images = np.zeros((8, 3, 32, 32), "float32")
kit.training(kit.sequence(*layers, *networks._classifier(kit, 64)), images, labels, adam=False)
tokens = np.zeros((8, 128), "int32")
kit.training(networks.bert(kit, width=128, heads=2, depth=1), tokens, labels, adam=True)
(Tensor(boxes) + 1).asnumpy()
"""


def is_hot(kernel):
    """The plain code for small work is not."""
    source = kernel.read_text()
    return "struct Program" not in source or re.search(r"unroll = (?!1;)|Pattern::vector", source)


def test_no_hot_kernel_spills(double, tmp_path):
    settings = os.environ | {"PORCINI_DOUBLE_RECORD": str(tmp_path)}
    benchmarks = Path(__file__).parents[2] / "benchmarks"
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=benchmarks, env=settings, check=True)
    kernels = sorted(filter(is_hot, tmp_path.glob("*/*.cu")))
    assert len(kernels) > 30
    for target in TARGETS if os.environ.get("EXHAUSTIVE") else ["sm_90"]:
        log = compile_source(joined(kernels), kernels[0].parent, target, "--ptxas-options=-v")
        usage = re.findall(r"properties for \w*?(kernel_[0-9a-f]+)\w*\n.*?(\d+ bytes stack.*)", log)
        assert len(usage) == len(kernels), log
        assert [each for each in usage if re.search("[1-9]", each[1])] == []
