"""Times the input pipelines of ImageNet beside PyTorch's DataLoader, in a Markdown table.

usage: python benchmarks/images.py [--script PATH] [WORD ...]   (the rows that hold every WORD)

PATH is `src/dataset.py` of the model zoo's ResNet. Without it, the pipeline below has its steps.
"""

import argparse
import functools
import os
import runpy
import statistics
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import torchvision
from timing import print_row
from torchvision.transforms import v2

import mindspore
from mindspore.dataset import Dataset, ImageFolderDataset
from mindspore.dataset.transforms.c_transforms import TypeCast
from mindspore.dataset.vision import c_transforms as vision

ROWS = {"ImageNet training pipeline": True, "ImageNet evaluation pipeline": False}
CLASSES, PICTURES, BATCH, ROUNDS = 16, 32, 32, 3
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]) * 255


def write_images(root: Path) -> None:
    """JPEGs of ImageNet's usual 500 x 375 pixels and about 100 kB, with detail at every scale."""
    random = np.random.default_rng(0)
    for number in range(PICTURES):
        size = (500, 375) if number % 4 else (375, 500)
        layers = (random.normal(0, 18, (side, side, 3)) for side in (4, 16, 64, 256))
        pixels = 128 + sum(cv2.resize(layer, size) for layer in layers)
        _, data = cv2.imencode(".jpg", pixels.clip(0, 255).astype(np.uint8))
        for label in range(CLASSES):
            (folder := root / str(label)).mkdir(exist_ok=True)
            data.tofile(folder / f"{number}.JPEG")


def pipeline(folder: str, trains: bool) -> Dataset:
    if trains:
        crop = [vision.RandomCropDecodeResize(224), vision.RandomHorizontalFlip()]
    else:
        crop = [vision.Decode(), vision.Resize(256), vision.CenterCrop(224)]
    data = ImageFolderDataset(folder).map(crop, "image")
    data = data.map([vision.Normalize(list(MEAN), list(STD)), vision.HWC2CHW()], "image")
    return data.map(TypeCast(mindspore.int32), "label").batch(BATCH, drop_remainder=True)


def loader(folder: str, trains: bool, pillow: bool) -> Iterable[Any]:
    """Pillow always smooths as it shrinks. Tensors are spared that, as OpenCV does not."""
    if trains:
        crop = [v2.RandomResizedCrop(224, antialias=pillow), v2.RandomHorizontalFlip()]
    else:
        crop = [v2.Resize(256, antialias=pillow), v2.CenterCrop(224)]
    scale = [v2.ToDtype(torch.float32), v2.Normalize(list(MEAN), list(STD), inplace=True)]
    images = torchvision.datasets.ImageFolder(folder, v2.Compose([*crop, v2.PILToTensor(), *scale]))
    if not pillow:
        images.loader = functools.partial(torchvision.io.decode_image, mode="RGB")
    cores = len(os.sched_getaffinity(0))
    return torch.utils.data.DataLoader(
        images, BATCH, shuffle=True, num_workers=cores, drop_last=True, persistent_workers=True
    )


def images_per_second(batches: Iterable[Any]) -> float:
    start, count = time.perf_counter(), 0
    for images, labels in batches:
        assert (images.shape, labels.shape) == ((BATCH, 3, 224, 224), (BATCH,))
        count += BATCH
    return count / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--script")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    create = runpy.run_path(options.script)["create_dataset2"] if options.script else pipeline
    rows = {name: x for name, x in ROWS.items() if all(word in name for word in options.words)}
    if not rows:
        return
    heads = ["work (images a second)", "Porcini", "PyTorch on Pillow", "PyTorch on tensors"]
    print()
    print_row(*heads, "to the best peer")
    print_row(*["---"] * (len(heads) + 1))
    with tempfile.TemporaryDirectory() as folder:
        write_images(Path(folder))
        for name, trains in rows.items():
            contenders = [
                create(folder, trains),
                *(loader(folder, trains, x) for x in (True, False)),
            ]
            rounds = [list(map(images_per_second, contenders)) for _ in range(ROUNDS)]
            ours, *peers = map(statistics.median, zip(*rounds, strict=True))
            print_row(name, *(f"{x:,.0f}" for x in (ours, *peers)), f"{ours / max(peers):.2f}x")


if __name__ == "__main__":
    main()
