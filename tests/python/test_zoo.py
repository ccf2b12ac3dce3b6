"""The tool behind `make zoo`, on a zoo of one made-up model."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools/zoo/run.py"
MODEL = """
from mindspore import context, nn, ops

class LeNet5(nn.Conv2d):
    def __init__(self):
        super().__init__(1, 2, 3)

    def construct(self, x):
        y, mode = super().construct(x), context.get_context("mode")
        return {}
"""


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("y", "1 of 1 pass"),
        ("y + mode", "the modes differ"),
        ("y + mode * (y - ops.stop_gradient(y))", "the modes differ"),
        ("ops.sqrt(y * 0)", "weight is not finite"),
        ("ops.stop_gradient(y)", "no weight has moved"),
    ],
)
def test_it_passes_only_a_sound_step(tmp_path, result, verdict):
    (folder := tmp_path / "cv/lenet/src").mkdir(parents=True)
    (folder / "lenet.py").write_text(MODEL.format(result))
    command = sys.executable, TOOL, tmp_path, "cv/lenet", "--target=CPU"
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert verdict in run.stdout
    assert run.returncode == (result != "y")
