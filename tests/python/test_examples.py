"""The examples, and the programs in the docs, run as they stand."""

import re
from pathlib import Path

import pytest
from support import output_of, python

from porcini import _devices

ROOT = Path(__file__).parents[2]


def test_anchor_assignment_agrees_three_ways():
    if any("Test double" in device for device in _devices.gpus().devices):
        pytest.skip("31 million overlaps take minutes on the test double")
    done = python(ROOT / "examples/anchor_assignment.py")
    assert done.returncode == 0, done.stderr
    assert "245,520 anchors" in done.stdout
    assert "all_reduce[maximum" in done.stdout
    assert done.stdout.endswith("The three results are identical.\n")


def test_the_classifier_learns():
    if any("Test double" in device for device in _devices.gpus().devices):
        pytest.skip("training takes minutes on the test double")
    done = python(ROOT / "examples/classifier.py", 640)
    assert done.returncode == 0, done.stderr
    assert float(re.findall(r"accuracy on new images: (.*)%", done.stdout)[0]) > 60


def test_the_readmes_program_prints_what_it_says():
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert output_of(program).splitlines() == re.findall(r"print\(.*\)  # (.*)", program)
