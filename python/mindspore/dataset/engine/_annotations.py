"""The files that list images and say what is in them: COCO's, Pascal VOC's, and manifests."""

import json
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from mindspore._reading import Reading
from mindspore.dataset._rows import HIDDEN, Array, as_array
from mindspore.dataset.engine._files import json_lines, lines
from mindspore.dataset.engine._image_files import ImageFiles, is_image, numbered

_BOX = 4
_CORNERS = ("xmin", "ymin", "xmax", "ymax")

USAGES = ("train", "eval", "test", "inference")
# The column of coordinates, and then those of counts.
COCO_COLUMNS = {
    "Detection": ("bbox", "category_id", "iscrowd"),
    "Stuff": ("segmentation", "iscrowd"),
    "Keypoint": ("keypoints", "num_keypoints"),
    "Panoptic": ("bbox", "category_id", "iscrowd", "area"),
    "Captioning": ("captions",),
}


def _numbers(name: str, value: Any, length: int | None = None) -> list[float]:
    try:
        numbers = [float(each) for each in value] if isinstance(value, list) else None
    except (TypeError, ValueError):
        numbers = None
    if numbers is None or length not in (None, len(numbers)) or not abs(sum(numbers)) < np.inf:
        raise ValueError(
            f"{name!r} is {reprlib.repr(value)}; expected {length or 'a list of'} numbers"
        )
    return numbers


def _count(name: str, value: Any) -> int:
    try:
        if 0 <= (count := int(float(value))) < 1 << 32:
            return count
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name!r} is {reprlib.repr(value)}; expected a number, 0 or more")


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{name!r} is {reprlib.repr(value)}; expected some text")
    return value


def _matrix(rows: Sequence[Sequence[float]]) -> Array:
    width = max(map(len, rows))
    return np.array([[*row, *[-1] * (width - len(row))] for row in rows], np.float32)


def _counts(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.uint32)[:, None]


def _coco_values(column: str, entry: Mapping[str, Any]) -> list[Any]:
    """The rows that one annotation adds to a column."""
    match column:
        case "captions":
            return [[str(entry["caption"]).encode()]]
        case "segmentation":
            outlines = entry[column]
            parts = [outlines["counts"]] if isinstance(outlines, dict) else outlines
            return [_numbers(column, part) for part in parts or [[]]]
        case "bbox" | "keypoints":
            return [_numbers(column, entry[column], _BOX if column == "bbox" else None)]
        case "iscrowd":
            return [_count(column, entry.get(column) or 0)]
        case _:
            return [_count(column, entry[column])]


def coco(folder: Path, path: Path, task: str) -> ImageFiles:
    """The images that have annotations, in the order of the file's list."""
    columns = COCO_COLUMNS[task]
    with Reading(path) as reading:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict):
            raise ValueError("it is no JSON object; expected one with 'images' and 'annotations'")
        files = {
            each["id"]: str(folder / _text("file_name", each["file_name"]))
            for each in content["images"]
        }
        categories = content["categories"] if "category_id" in columns else []
        details = ["id", "isthing"] if task == "Panoptic" else ["id"]
        classes = {each["name"]: [_count(key, each[key]) for key in details] for each in categories}
        known = {"image_id": files.keys(), "category_id": {each["id"] for each in categories}}
        found: dict[Any, list[list[Any]]] = {}
        for number, annotation in enumerate(content["annotations"]):
            reading.place = f"annotation {number} of {path}"
            for part in annotation["segments_info"] if task == "Panoptic" else [annotation]:
                entry = {**part, "image_id": annotation["image_id"]}
                for key, ids in known.items():
                    if key in ("image_id", *columns) and entry[key] not in ids:
                        raise ValueError(f"{key!r} is {entry[key]!r}; expected an id that it lists")
                lists = found.setdefault(entry["image_id"], [[] for _ in columns])
                for values, column in zip(lists, columns, strict=True):
                    values.extend(_coco_values(column, entry))
    first: Callable[[Any], Array] = np.array if task == "Captioning" else _matrix
    rows = [
        (file, first(found[key][0]), *map(_counts, found[key][1:]))
        for key, file in files.items()
        if key in found
    ]
    return ImageFiles(path, ("image", *columns), rows, classes)


def _voc_objects(path: str, wanted: Mapping[str, int]) -> list[tuple[str, list[float], int, int]]:
    objects = []
    with Reading(path):
        for each in ElementTree.parse(path).findall("{*}object"):
            name = each.findtext("{*}name", "").strip()
            corners = [each.findtext(f"{{*}}bndbox/{{*}}{corner}") for corner in _CORNERS]
            left, top, right, bottom = _numbers("bndbox", corners)
            if not name or right <= left or bottom <= top:
                raise ValueError(
                    f"it has the object {name!r} at {corners}; expected a name, and each minimum "
                    "below its maximum"
                )
            difficult, truncated = (
                _count(flag, each.findtext(f"{{*}}{flag}", "").strip() or 0)
                for flag in ("difficult", "truncated")
            )
            if not wanted or name in wanted:
                objects.append(
                    (name, [left, top, right - left, bottom - top], difficult, truncated)
                )
    return objects


def _finder(folder: Path, suffix: str) -> Callable[[str], str]:
    """Finds a file by its stem. If none has the usual suffix, another will do."""
    with Reading(folder):
        paths = sorted(folder.iterdir(), key=lambda path: (path.suffix.lower() == suffix, path))
    by_stem = {path.stem: str(path) for path in paths}
    return lambda stem: by_stem.get(stem) or f"{folder}/{stem}{suffix}"


def voc(root: Path, task: str, usage: str, wanted: Mapping[str, int]) -> ImageFiles:
    """For detection, the images that have boxes of the wanted classes."""
    listing = root / "ImageSets" / ("Main" if task == "Detection" else task) / f"{usage}.txt"
    stems = list(filter(None, map(str.strip, lines(listing))))
    image = _finder(root / "JPEGImages", ".jpg")
    if task == "Segmentation":
        target = _finder(root / "SegmentationClass", ".png")
        return ImageFiles(listing, ("image", "target"), [(image(s), target(s)) for s in stems], {})
    annotation = _finder(root / "Annotations", ".xml")
    found = [(stem, _voc_objects(annotation(stem), wanted)) for stem in stems]
    classes = wanted or numbered(name for _, objects in found for name, *_ in objects)
    rows = []
    for stem, objects in found:
        if objects:
            names, boxes, *flags = zip(*objects, strict=True)
            labels = map(classes.__getitem__, names)
            rows.append((image(stem), _matrix(boxes), *map(_counts, (labels, *flags))))
    return ImageFiles(listing, ("image", "bbox", "label", "difficult", "truncate"), rows, classes)


def add_file_names(table: ImageFiles) -> None:
    table.columns = (*table.columns, f"{HIDDEN}filename")
    table.entries = [(*row, as_array(Path(row[0]).stem)) for row in table.entries]


def manifest(path: Path, usage: str, wanted: Mapping[str, int]) -> ImageFiles:
    """A relative source is looked for from the working directory, and then beside the manifest."""
    found = []
    for place, entry in json_lines(path):
        with Reading(place):
            if (given := _text("usage", entry["usage"]).strip().lower()) not in USAGES:
                raise ValueError(f"'usage' is {entry['usage']!r}; expected one of {USAGES}")
            if given != usage:
                continue
            source = Path(_text("source", entry["source"])).absolute()
            if not source.is_file() and not (source := path.parent / entry["source"]).is_file():
                raise ValueError(
                    f"its 'source' is {entry['source']!r}; expected a file that exists"
                )
            names = [_text("name", each["name"]).strip() for each in entry["annotation"]]
            names = [name for name in names if not wanted or name in wanted]
            if names and is_image(str(source)):
                found.append((str(source), names))
    classes = wanted or numbered(name for _, names in found for name in names)
    rows = [
        (source, np.array([classes[n] for n in names], np.int32).squeeze())
        for source, names in found
    ]
    return ImageFiles(path, ("image", "label"), rows, classes)
