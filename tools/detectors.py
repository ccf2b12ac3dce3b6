"""Trains and evaluates the model zoo's detectors on generated shapes, by their own scripts.

usage: python tools/detectors.py ZOO [MODEL ...]   (ZOO is the zoo's folder `official`)

Only their configuration changes, as detectors.yaml says. All files go to build/detectors.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

import mindspore as ms
from mindspore.common.initializer import HeNormal, initializer

WORK = Path(__file__).parents[1] / "build/detectors"
SETTINGS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
IMAGES, SIDE = 64, 128
ENOUGH_PRECISION = 0.3

# Each shape's corners, in a box of side 1.
TURN = np.linspace(0, 2 * np.pi, 32, endpoint=False)
OUTLINES = {
    "disc": (1 + np.column_stack([np.cos(TURN), np.sin(TURN)])) / 2,
    "square": np.array([[0, 0], [1, 0], [1, 1], [0, 1]]),
    "triangle": np.array([[0.5, 0], [1, 1], [0, 1]]),
}


@dataclass(frozen=True)
class Model:
    configuration: str
    # The file that its training writes the losses to, and the words before each.
    log: str
    before_loss: str


MODELS = {
    "faster_rcnn": Model("default_config.yaml", "loss_0.log", "total_loss: "),
    "ssd": Model("config/ssd300_config.yaml", "train.log", "loss is "),
    "yolov3_darknet53": Model("default_config.yaml", "train.log", " loss:"),
}


def write_shapes(root: Path) -> None:
    """A set in COCO's layout. An image has a shape in one to three of its quarters."""
    random = np.random.default_rng(0)
    (root / "train2014").mkdir(parents=True)
    images: list[dict[str, Any]] = []
    boxes: list[dict[str, Any]] = []
    for number in range(IMAGES):
        image = random.integers(80, size=(SIDE, SIDE, 3), dtype=np.uint8)
        for quarter in random.permutation(4)[: random.integers(1, 4)]:
            kind, size = int(random.integers(len(OUTLINES))), int(random.integers(28, SIDE // 2))
            corner = np.multiply(divmod(quarter, 2), SIDE // 2)
            corner += random.integers(SIDE // 2 - size, size=2)
            outline = np.rint(corner + size * list(OUTLINES.values())[kind]).astype(np.int32)
            cv2.fillPoly(image, [outline], random.uniform(120, 255, 3).tolist())
            box = {"bbox": [*corner.tolist(), size, size], "area": size * size, "iscrowd": 0}
            boxes.append(box | {"id": len(boxes) + 1, "image_id": number, "category_id": kind + 1})
        cv2.imwrite(str(root / f"train2014/{number}.jpg"), image)
        images.append({"id": number, "file_name": f"{number}.jpg", "height": SIDE, "width": SIDE})
    categories = [{"id": i, "name": name} for i, name in enumerate(OUTLINES, 1)]
    text = json.dumps({"images": images, "annotations": boxes, "categories": categories})
    (root / "val2014").symlink_to("train2014")
    (root / "annotations").mkdir()
    for split in "train2014", "val2014":
        (root / f"annotations/instances_{split}.json").write_text(text)


def write_backbone(path: Path) -> None:
    """Faster R-CNN expects a trained backbone, and without one sets every weight to 0.01."""
    settings = SETTINGS["faster_rcnn"]
    shapes = {"conv1": (64, 3, 7, 7)}
    widths = zip(settings["resnet_in_channels"], settings["resnet_out_channels"], strict=True)
    for layer, (inputs, outputs) in enumerate(widths, 1):
        inner = outputs // 4
        shapes[f"layer{layer}.0.conv1"] = inner, inputs, 1, 1
        shapes[f"layer{layer}.0.conv2"] = inner, inner, 3, 3
        shapes[f"layer{layer}.0.conv3"] = outputs, inner, 1, 1
        shapes[f"layer{layer}.0.conv_down_sample"] = outputs, inputs, 1, 1
    ms.set_seed(0)
    weights = [
        {"name": f"{name}.weight", "data": initializer(HeNormal(nonlinearity="linear"), shape)}
        for name, shape in shapes.items()
    ]
    ms.save_checkpoint(weights, str(path))


def run(folder: Path, script: str) -> None:
    command = [sys.executable, "-m", "porcini", "run", f"{script}.py", "--config_path=small.yaml"]
    path = folder / f"{script}.log"
    with path.open("w") as log:
        if subprocess.call(command, cwd=folder, stdout=log, stderr=log):
            sys.exit(f"{folder.name}/{script}.py failed: see {path}.")


def learns(name: str, zoo: Path) -> bool:
    model = MODELS[name]
    # A copy, because the scripts write beside themselves.
    shutil.rmtree(WORK / name, ignore_errors=True)
    folder = shutil.copytree(zoo / "cv" / name, WORK / name)
    write_shapes(folder / "coco")
    if backbone := SETTINGS[name].get("pre_trained"):
        write_backbone(folder / backbone)
    defaults = next(yaml.safe_load_all((folder / model.configuration).read_text()))
    (folder / "small.yaml").write_text(yaml.safe_dump(defaults | SETTINGS[name]))

    run(folder, "train")
    losses = re.findall(model.before_loss + r"([^\s,]+)", (folder / model.log).read_text())
    first, *_, last = map(np.mean, np.array_split(np.array(losses, float), 10))
    max(folder.rglob("*.ckpt"), key=lambda path: path.stat().st_mtime).rename(folder / "last.ckpt")

    run(folder, "eval")
    # With no detections there is no report.
    report = re.search(r"IoU=0.50 .* = (.*)", (folder / "eval.log").read_text())
    precision = float(report[1]) if report else 0
    print(f"{name}: {len(losses)} steps, loss {first:.3g} to {last:.3g}, mAP@0.5 {precision:.2f}")
    return last < first and precision > ENOUGH_PRECISION


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("zoo", type=Path)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    options = parser.parse_args()
    for name in options.models:
        if name not in MODELS:
            parser.error(f"the model is {name!r}; expected one of {', '.join(MODELS)}")
        if not (options.zoo / "cv" / name).is_dir():
            parser.error(f"{options.zoo} has no cv/{name}; expected the zoo's folder `official`")

    if failed := [name for name in options.models if not learns(name, options.zoo)]:
        sys.exit(f"Did not learn enough: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
