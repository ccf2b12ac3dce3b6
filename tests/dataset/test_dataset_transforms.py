"""Transforms against NumPy, Pillow and formulas, alone and in a pipeline."""

import colorsys
import io

import numpy as np
import pytest
from dataset_support import pixels, rows
from PIL import Image, ImageEnhance, ImageOps

import mindspore as ms
import mindspore.dataset as ds
from mindspore.dataset.transforms import c_transforms as data
from mindspore.dataset.transforms import py_transforms as py_data
from mindspore.dataset.vision import Border, Inter
from mindspore.dataset.vision import c_transforms as c
from mindspore.dataset.vision import py_transforms as py

IMAGE = pixels(8, 12, 3)
PICTURE = Image.fromarray(IMAGE)
PLANES = IMAGE.transpose(2, 0, 1)
MEAN, STD = np.float32([9, 99, 199]), np.float32([2, 3, 4])
NORMAL = (IMAGE - MEAN) / STD
VECTOR = np.int32([3, 0, 2])
HALVED = IMAGE.reshape(4, 2, 6, 2, 3).mean((1, 3)).round().astype(np.uint8)
BILINEAR, BICUBIC = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC


def png(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "png")
    return np.frombuffer(file.getvalue(), np.uint8)


def hue_turned(turn):
    def pixel(rgb):
        hue, saturation, value = colorsys.rgb_to_hsv(*rgb / 1)
        return colorsys.hsv_to_rgb((hue + turn) % 1, saturation, value)

    return np.apply_along_axis(pixel, 2, IMAGE).round().astype(np.uint8)


def bordered(mode):
    return np.pad(IMAGE, [(2, 4), (1, 3), (0, 0)], mode)


def pillow(*steps):
    return data.Compose([py.ToPIL(), *steps, np.array])


# The transform, its input, the expected result, and optionally a tolerance.
CASES = [
    (data.TypeCast(ms.int32), np.float32(2.7), np.int32(2)),
    (data.OneHot(4), np.uint32([2]), np.uint32([0, 0, 1, 0])),
    (data.OneHot(4), VECTOR, np.eye(4, dtype=np.int32)[VECTOR]),
    (py_data.OneHotOp(2, 0.2), np.int32(1), np.array([0.1, 0.9])),
    (data.Fill(5), VECTOR, np.int32([5, 5, 5])),
    (data.Slice(slice(1, None)), VECTOR, VECTOR[1:]),
    (data.Slice(None, [2, 0], -1), IMAGE, IMAGE[:, [2, 0], 2:]),
    (data.Mask(data.Relational.NE, 0, ms.int8), VECTOR, np.int8([1, 0, 1])),
    (data.PadEnd([5], -1), VECTOR, np.int32([3, 0, 2, -1, -1])),
    (data.PadEnd([2, None, None]), IMAGE, IMAGE[:2]),
    (data.Concatenate(prepend=VECTOR[:1], append=VECTOR[1:2]), VECTOR, np.int32([3, 3, 0, 2, 0])),
    (data.Compose([data.Duplicate(), np.add]), VECTOR, VECTOR * 2),
    (data.RandomApply([np.negative], 1), VECTOR, -VECTOR),
    (data.RandomApply([np.negative], 0), VECTOR, VECTOR),
    (data.RandomChoice([np.square, np.square]), VECTOR, VECTOR**2),
    (py_data.RandomOrder([np.square, np.square]), VECTOR, VECTOR**4),
    (c.Decode(), png(IMAGE), IMAGE),
    (c.Decode(), png(IMAGE).view(np.int8), IMAGE),
    (c.HWC2CHW(), IMAGE, PLANES),
    (c.Rescale(0.5, -1), IMAGE, np.float32(IMAGE / 2 - 1)),
    (c.Normalize(list(MEAN), list(STD)), IMAGE, NORMAL),
    (c.Normalize([1], [2]), IMAGE[..., 0], np.float32((IMAGE[..., :1] - 1.0) / 2)),
    (c.NormalizePad(list(MEAN), list(STD)), IMAGE, np.dstack([NORMAL, 0 * NORMAL[..., 0]])),
    (c.Resize(4), IMAGE, HALVED, 1),
    (c.Resize([4, 6], Inter.AREA), IMAGE[..., :1], HALVED[..., :1], 1),
    (c.Resize((16, 12), Inter.NEAREST), IMAGE, IMAGE.repeat(2, 0)),
    (c.Resize(16), IMAGE, PICTURE.resize((24, 16), BILINEAR), 1),
    (c.Resize((5, 7), Inter.PILCUBIC), IMAGE, PICTURE.resize((7, 5), BICUBIC)),
    (c.Crop((1, 2), (3, 4)), IMAGE, IMAGE[1:4, 2:6]),
    (c.CenterCrop(5), IMAGE, IMAGE[1:6, 3:8]),
    (c.CenterCrop((11, 2)), IMAGE, np.pad(IMAGE[:, 5:7], [(2, 1), (0, 0), (0, 0)])),
    (c.Pad((1, 2), (7, 8, 9)), IMAGE, ImageOps.expand(PICTURE, (1, 1, 2, 2), (7, 8, 9))),
    *((c.Pad([1, 2, 3, 4], 0, mode), IMAGE, bordered(mode.value)) for mode in Border),
    (c.RandomCrop((14, 16), (1, 2, 3, 4)), IMAGE, bordered("constant")),
    (c.RandomHorizontalFlip(1), IMAGE, IMAGE[:, ::-1]),
    (c.RandomVerticalFlip(1), IMAGE, IMAGE[::-1]),
    (c.RandomVerticalFlip(0), IMAGE, IMAGE),
    (c.RandomResizedCrop((4, 6), (1, 1), (1.5, 1.5)), IMAGE, HALVED, 1),
    (c.RandomCropDecodeResize(8, (2, 2), (1, 1)), png(IMAGE), IMAGE[:, 2:10]),
    (c.RandomRotation((90, 90), expand=True), IMAGE, np.rot90(IMAGE)),
    (c.RandomRotation((180, 180)), IMAGE, IMAGE[::-1, ::-1]),
    (c.RandomColorAdjust(), IMAGE, IMAGE),
    (c.RandomColorAdjust((1.5, 1.5)), IMAGE, ImageEnhance.Brightness(PICTURE).enhance(1.5), 1),
    (c.RandomColorAdjust(0, (0.5, 0.5)), IMAGE, ImageEnhance.Contrast(PICTURE).enhance(0.5), 1),
    (c.RandomColorAdjust(0, 0, (2, 2)), IMAGE, ImageEnhance.Color(PICTURE).enhance(2), 2),
    (c.RandomColorAdjust(hue=(-0.2, -0.2)), IMAGE, hue_turned(-0.2), 12),
    (c.RandomSharpness((2, 2)), IMAGE, ImageEnhance.Sharpness(PICTURE).enhance(2), 1),
    (c.CutOut(99), IMAGE, 0 * IMAGE),
    (data.Compose([py.Decode(), py.ToTensor()]), png(IMAGE), np.float32(PLANES / 255)),
    (py.ToTensor(np.float64), IMAGE[..., 0], PLANES[:1] / 255),
    (py.ToType(np.int16), IMAGE, np.int16(IMAGE)),
    (py.Normalize(list(MEAN), list(STD)), np.float32(PLANES), NORMAL.transpose(2, 0, 1)),
    (pillow(py.Resize(5)), IMAGE, PICTURE.resize((7, 5), BILINEAR)),
    (pillow(py.CenterCrop((4, 6))), IMAGE, IMAGE[2:6, 3:9]),
    (pillow(py.RandomResizedCrop(8, (2, 2), (1, 1))), IMAGE, IMAGE[:, 2:10]),
    (pillow(py.RandomHorizontalFlip(1), py.RandomVerticalFlip(0)), IMAGE, IMAGE[:, ::-1]),
    (pillow(py.RandomVerticalFlip(1)), IMAGE, IMAGE[::-1]),
    (pillow(py.RandomColorAdjust((0.5, 0.5))), IMAGE, IMAGE // 2, 1),
    (pillow(py.RandomColorAdjust(hue=(0.2, 0.2))), IMAGE, hue_turned(0.2), 12),
    (pillow(py.Grayscale()), IMAGE, np.uint8(IMAGE @ [0.299, 0.587, 0.114]), 1),
    (pillow(py.RandomGrayscale(1)), IMAGE, np.dstack([PICTURE.convert("L")] * 3)),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: type(case[0]).__name__)
def test_against_an_oracle(case):
    transform, given, expected, tolerance = (*case, 1e-6)[:4]
    expected = np.array(expected)
    piped = rows(ds.NumpySlicesDataset(np.stack([given] * 3)).map(transform))
    for found in (transform(given), *(row[0] for row in piped)):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found.astype(float), expected, atol=tolerance)


def test_rows_of_different_shapes_and_types_are_not_stacked():
    given = [np.uint8([1]), np.uint8([1, 2]), np.uint8([3]), np.int8([-1]), np.uint8([4])]
    found = rows(ds.GeneratorDataset(given, "x", shuffle=False).map(c.Rescale(2, 0)))
    assert [x.tolist() for (x,) in found] == [[2], [2, 4], [6], [-2], [8]]


def test_random_crops_reach_every_place_and_agree_between_columns():
    grid, crop = np.arange(12).reshape(3, 4), c.RandomCrop(2)
    pairs = [crop(grid, -grid) for _ in range(100)]
    assert all(np.array_equal(a, -b) for a, b in pairs)
    assert {a[0, 0] for a, _ in pairs} == {0, 1, 2, 4, 5, 6}
    assert c.RandomCrop(5, pad_if_needed=True)(grid).shape == (5, 5)


def test_flips_come_with_their_probability():
    source = ds.NumpySlicesDataset([[[0, 1]]] * 1000).map(c.RandomHorizontalFlip(0.3))
    assert 240 < sum(x[0, 0] for (x,) in rows(source)) < 360


def test_mixing_up_blends_images_as_it_does_labels():
    images = np.float32(pixels(6, 2, 2, 3))
    mixed, weights = c.MixUpBatch()(images, np.eye(6, dtype=int))
    np.testing.assert_allclose(mixed, np.tensordot(weights, images, 1), atol=1e-3)
    assert not np.array_equal(mixed, images)


def test_the_python_compose_gives_a_tuple():
    (found,) = py_data.Compose([np.negative])(VECTOR)
    assert np.array_equal(found, -VECTOR)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: c.Resize(0), ValueError, "Resize: 'size' is 0"),
        (lambda: c.Resize((1, 2, 3)), ValueError, "2 entries"),
        (lambda: c.Resize(2)(png(IMAGE)), RuntimeError, "Resize: .*expected a decoded image"),
        (lambda: c.Decode()(IMAGE), RuntimeError, r"Decode: .*\(8, 12, 3\)"),
        (lambda: c.RandomCrop(9)(IMAGE), RuntimeError, r"expected at least \(9, 9\)"),
        (lambda: c.Crop((7, 0), 2)(IMAGE), RuntimeError, r"expected at least \(9, 2\)"),
        (lambda: c.Normalize([0], [0]), ValueError, "'std'"),
        (lambda: c.Normalize([0] * 3, [1] * 3)(PLANES), RuntimeError, r"expected \(H, W, 3\)"),
        (lambda: c.RandomColorAdjust(hue=0.6), ValueError, "'hue' is 0.6"),
        (lambda: c.RandomHorizontalFlip(2), ValueError, "'prob' is 2"),
        (lambda: data.OneHot(3)(VECTOR), RuntimeError, "holds 3; expected 0 to 2"),
        (lambda: data.TypeCast("colour"), TypeError, "TypeCast"),
        (lambda: py.Resize(2)(IMAGE), TypeError, "expected a Pillow image"),
        (lambda: py.Normalize([0], [1])(PLANES), RuntimeError, "ToTensor"),
        (c.AutoAugment, NotImplementedError, "AutoAugment is not implemented"),
    ],
)
def test_bad_input(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
