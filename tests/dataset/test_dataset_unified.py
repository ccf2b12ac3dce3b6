"""The transforms as 1.8 joined them, against the two kinds that they stand for."""

import io

import numpy as np
import pytest
from dataset_support import pixels
from PIL import Image

from mindspore.dataset import transforms, vision
from mindspore.dataset.vision import Inter
from mindspore.dataset.vision import c_transforms as c
from mindspore.dataset.vision import py_transforms as py

IMAGE = pixels(8, 12, 3)
PICTURE = Image.fromarray(IMAGE)


@pytest.mark.parametrize(
    ("name", "args"), [("Resize", (5,)), ("CenterCrop", (4,)), ("RandomVerticalFlip", (1.0,))]
)
def test_the_input_chooses_the_kind(name, args):
    either = getattr(vision, name)(*args)
    np.testing.assert_array_equal(either(IMAGE), getattr(c, name)(*args)(IMAGE))
    assert either(PICTURE) == getattr(py, name)(*args)(PICTURE)


def test_a_picture_stays_a_picture():
    assert vision.Pad(1)(PICTURE) == Image.fromarray(c.Pad(1)(IMAGE))


def test_an_argument_that_one_kind_refuses():
    resize = vision.Resize(4, Inter.ANTIALIAS)
    assert resize(PICTURE).size == (6, 4)
    with pytest.raises(ValueError, match="interpolation"):
        resize(IMAGE)
    with pytest.raises(ValueError, match="Resize: 'size' is 0"):
        vision.Resize(0)


@pytest.mark.parametrize("to_pil", [False, True])
def test_a_whole_pipeline(to_pil):
    file = io.BytesIO()
    PICTURE.save(file, "png")
    steps = vision.Decode(to_pil), vision.ToTensor(), vision.Normalize([0.5] * 3, [2] * 3, False)
    want = (IMAGE.transpose(2, 0, 1) / 255 - 0.5) / 2
    np.testing.assert_allclose(transforms.Compose(list(steps))(file.getvalue()), want, atol=1e-6)


def test_channels_first():
    planes = np.ones((3, 8, 12), np.float32)
    assert vision.NormalizePad([0] * 3, [1] * 3, is_hwc=False)(planes).shape == (4, 8, 12)
    assert (vision.CutOut(1, is_hwc=False)(planes) == 0).sum(axis=(1, 2)).tolist() == [1, 1, 1]


def test_the_rest():
    assert transforms.OneHot(2, 0.5)(np.int32(1)).tolist() == [0.25, 0.75]
    assert (vision.get_image_size(PICTURE), vision.get_image_num_channels(IMAGE[..., 0])) == (
        [8, 12],
        1,
    )
    with pytest.raises(NotImplementedError, match="AutoAugment"):
        vision.AutoAugment()
