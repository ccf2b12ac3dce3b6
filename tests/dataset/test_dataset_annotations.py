"""COCO's and Pascal VOC's annotations, and manifests. An image here is its name, in bytes."""

import json

import pytest
from dataset_support import rows, table

import mindspore.dataset as ds

A, B = list(b"a"), list("b 狗".encode())
CAT = {"category_id": 7, "bbox": [1, 2.5, 3, 4], "area": 12.5}
DOG = {"category_id": 9, "bbox": [5, 6, 7, 8], "area": 56, "iscrowd": 1}
POINTS = {"keypoints": [1, 2, 2], "num_keypoints": 1, "caption": "é", "image_id": 2}
ANNOTATIONS = [
    {**CAT, **POINTS, "segmentation": [[1, 2, 3]], "segments_info": [CAT]},
    {**DOG, **POINTS, "segmentation": {"counts": [4, 5]}, "segments_info": [DOG]},
]
BOXES = [[CAT["bbox"], DOG["bbox"]], [[7], [9]], [[0], [1]]]


@pytest.fixture
def root(tmp_path):
    for folder in ("JPEGImages", "SegmentationClass", "Annotations", "ImageSets/Main"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "ImageSets/Segmentation").symlink_to("Main")
    for stem, suffix in (("a", "jpg"), ("b 狗", "JPG")):
        (tmp_path / f"JPEGImages/{stem}.{suffix}").write_bytes(stem.encode())
        (tmp_path / f"SegmentationClass/{stem}.png").write_bytes(b"a")
    return tmp_path


def coco(root, task="Detection", **changes):
    content = {
        "images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "b 狗.JPG"}],
        "categories": [
            {"id": 7, "name": "猫", "isthing": 1},
            {"id": 9.0, "name": "dog", "isthing": 0},
        ],
        "annotations": ANNOTATIONS,
    }
    (root / "coco.json").write_text(json.dumps(content | changes), "utf-8-sig")
    return ds.CocoDataset(root / "JPEGImages", root / "coco.json", task, extra_metadata=True)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Detection", BOXES),
        ("Panoptic", [*BOXES, [[12], [56]]]),
        ("Stuff", [[[1, 2, 3], [4, 5, -1]], [[0], [1]]]),
        ("Keypoint", [[[1, 2, 2]] * 2, [[1]] * 2]),
        ("Captioning", [[["é".encode()]] * 2]),
    ],
)
def test_coco_gives_the_images_that_have_annotations(root, task, expected):
    assert table(coco(root, task)) == [[B, *expected]]


def test_coco_names_its_classes_and_files(root):
    assert repr(coco(root).get_class_indexing()) == "{'猫': [7], 'dog': [9]}"
    assert table(coco(root).rename("_meta-filename", "name"))[0][-1] == bytes(B)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"annotations": []}, "coco.json has no images"),
        ({"annotations": [CAT]}, "annotation 0 of .*coco.json: it lacks 'image_id'"),
        ({"annotations": [CAT | {"image_id": 3}]}, "'image_id' is 3; expected an id that it lists"),
        ({"annotations": [CAT | POINTS | {"bbox": [1, 2]}]}, r"is \[1, 2\]; expected 4 numbers"),
        ({"images": [{"id": 2, "file_name": None}]}, "coco.json: 'file_name' is None"),
        ({"images": [{"id": 2, "file_name": "c.jpg"}]}, "c.jpg: No such file"),
    ],
)
def test_a_fault_in_coco_is_named(root, changes, message):
    with pytest.raises(RuntimeError, match=message):
        rows(coco(root, **changes))


def voc(root, task="Detection", corners=(1, 2, " 4.5 ", 8), **options):
    box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*corners)
    objects = "".join(
        f"<object><name>{name}</name>{flag}<bndbox>{box}</bndbox></object>"
        for name, flag in (("dog", "<difficult>1</difficult>"), (" cat\n", "<truncated/>"))
    )
    (root / "Annotations/a.xml").write_text("<annotation/>")
    (root / "Annotations/b 狗.xml").write_text(f"<annotation>{objects}</annotation>")
    (root / "ImageSets/Main/train.txt").write_text("a \r\n\r\nb 狗", "utf-8-sig")
    return ds.VOCDataset(root, task, shuffle=False, **options)


def test_voc(root):
    box = [1, 2, 3.5, 6]
    assert table(voc(root)) == [[B, [box, box], [[1], [0]], [[1], [0]], [[0], [0]]]]
    assert table(voc(root, class_indexing={"cat": 5})) == [[B, [box], [[5]], [[0]], [[0]]]]
    assert table(voc(root, "Segmentation")) == [[A, A], [B, A]]


@pytest.mark.parametrize("corners", [(5, 2, 4, 8), (1, 2, "wide", 8), (1, 2, "<", 8)])
def test_a_fault_in_voc_is_named(root, corners):
    with pytest.raises(RuntimeError, match=r"b 狗\.xml"):
        voc(root, corners=corners)


def manifest(root, *entries, **options):
    lines = (
        json.dumps(
            {
                "source": f"JPEGImages/{file}",
                "usage": usage,
                "annotation": [{"name": x} for x in names],
            }
        )
        for file, usage, *names in entries
    )
    (root / "list").write_text("\r\n\r\n".join(lines), "utf-8-sig")
    return ds.ManifestDataset(root / "list", shuffle=False, **options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[A, 1], [B, [0, 1]]]),
        ({"usage": "eval"}, [[A, 0]]),
        ({"class_indexing": {"cat": 4}}, [[B, 4]]),
    ],
)
def test_manifest(root, options, expected):
    entries = (
        ("a.jpg", "TRAIN", "dog "),
        ("b 狗.JPG", "train", "cat", "dog"),
        ("a.jpg", "EVAL", "x"),
    )
    assert table(manifest(root, *entries, **options)) == expected


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (("a.jpg", "TRAIN.", "cat"), "'usage' is 'TRAIN.'"),
        (("a.jpg", "TRAIN", None), "'name' is None"),
        (("c.jpg", "TRAIN", "cat"), "its 'source' is 'JPEGImages/c.jpg'"),
    ],
)
def test_a_fault_in_a_manifest_is_named(root, entry, message):
    with pytest.raises(RuntimeError, match=f"list:3: {message}"):
        manifest(root, ("a.jpg", "TRAIN", "dog"), entry)
