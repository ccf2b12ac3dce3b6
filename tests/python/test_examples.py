"""The examples run as they stand."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import python

from porcini import _devices

ROOT = Path(__file__).parents[2]


def example(name, *arguments):
    if any("Test double" in device for device in _devices.gpus().devices):
        pytest.skip("an example takes minutes on the test double")
    done = python(ROOT / "examples" / name, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def figure(pattern, output):
    return float(re.search(pattern, output)[1])


def test_anchor_assignment_agrees_three_ways():
    output = example("anchor_assignment.py")
    assert "245,520 anchors" in output
    assert "all_reduce[maximum" in output
    assert output.endswith("The three results are identical.\n")


def test_the_classifier_learns():
    assert figure(r"accuracy on new images: (.*)%", example("classifier.py", 640)) > 60


def test_the_detector_learns_and_draws_its_boxes(tmp_path):
    output = example("detector.py", 300, tmp_path / "boxes.png")
    right = figure(r"(\d+) of", output)
    assert right > 0.5 * max(figure(r"of (\d+)", output), figure(r"(\d+) boxes", output))
    is_yellow = (np.array(Image.open(tmp_path / "boxes.png")) == (255, 255, 0)).all(axis=2)
    assert is_yellow.sum() > 300 * right


def test_the_sharded_transformer_learns_what_one_device_can_use():
    output = example("transformer.py", 120)
    assert figure(r"differ by (.*)", output) < 0.05
    assert figure(r"accuracy on new sequences: (.*)%", output) > 80
