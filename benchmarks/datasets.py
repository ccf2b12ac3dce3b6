"""Times an input pipeline on its own, and prints the images a second of each epoch.

usage: python benchmarks/datasets.py FOLDER [SCRIPT]

FOLDER holds MNIST's or Fashion-MNIST's files. SCRIPT defines `create_dataset(folder)`, as
`src/dataset.py` of the model zoo's LeNet does; without it, the pipeline below has the same steps.
"""

import argparse
import runpy
import statistics
import time

import mindspore
from mindspore.dataset import Dataset, MnistDataset
from mindspore.dataset.transforms.c_transforms import TypeCast
from mindspore.dataset.vision.c_transforms import HWC2CHW, Rescale, Resize

EPOCHS = 5


def lenet_pipeline(folder: str) -> Dataset:
    data = MnistDataset(folder).map(TypeCast(mindspore.int32), "label", num_parallel_workers=1)
    for step in (Resize((32, 32)), Rescale(1 / 255, -0.5), HWC2CHW()):
        data = data.map(step, "image", num_parallel_workers=1)
    return data.shuffle(1024).batch(32, drop_remainder=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder")
    parser.add_argument("script", nargs="?")
    arguments = parser.parse_args()
    script = arguments.script
    create = runpy.run_path(script)["create_dataset"] if script else lenet_pipeline
    batches = create(arguments.folder).create_tuple_iterator(num_epochs=EPOCHS)
    rates = []
    for epoch in range(1, EPOCHS + 1):
        start = time.perf_counter()
        images = sum(len(batch[0]) for batch in batches)
        rates.append(images / (time.perf_counter() - start))
        print(f"epoch {epoch}: {images:,} images, {rates[-1]:,.0f} a second")
    print(f"median: {statistics.median(rates):,.0f} a second")


if __name__ == "__main__":
    main()
