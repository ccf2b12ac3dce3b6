"""Reads damaged files of each format. Each must be read, or refused by an error that names it.

usage: python tests/dataset/damage.py [--files N] [--seed N] [WORD ...]

Run so, it has 2 GiB of address space beyond its imports, and 5 s of processor time for each file.
"""

import argparse
import contextlib
import copy
import gzip
import json
import random
import re
import resource
import signal
import sqlite3
import struct
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from dataset_support import encoded, example, pixels, rows, tfrecord
from PIL import Image

import mindspore as ms
import mindspore.dataset as ds
from mindspore import nn, ops
from mindspore.dataset.vision import c_transforms, py_transforms
from mindspore.mindrecord import FileWriter
from mindspore.train import _formats
from mindspore.train.node_strategy_pb2 import ParallelStrategyMap

HEADER = 1 << 14
INPUT = np.ones((1, 1, 4, 4), np.float32)
PICTURE = Image.fromarray(pixels(9, 7, 3))
NUMBERS = [0, 1, -1, 255, 2**31 - 1, 2**31, 2**32, 2**40, 2**63 - 1, -(2**63)]
VALUES = [*NUMBERS, 2**70, 1e308, 0.5, float("nan"), None, True, "", "x", "\0", "..", [], [[]], {}]


def in_bytes(data, draw):
    """Cut short, or with a few bytes changed, lost or repeated. Padding is seldom hit."""
    data, filled = bytearray(data), np.flatnonzero(np.frombuffer(data, np.uint8)).tolist()
    for _ in range(draw.choice([1, 1, 2, 4])):
        at, width = max(0, draw.choice(filled) + draw.randint(-4, 4)), draw.choice([1, 2, 4, 8])
        number = (draw.choice(NUMBERS) % 256**width).to_bytes(width, draw.choice(["big", "little"]))
        edits = [(width, number), (width, draw.randbytes(width)), (1, draw.randbytes(1))] * 3
        length, new = draw.choice([*edits, (width, b""), (0, data[at : at + 9]), (len(data), b"")])
        data[at : at + length] = new
    return bytes(data)


def _changed(value, draw):
    if not value or not isinstance(value, list | dict) or draw.random() < 0.1:
        return draw.choice(VALUES)
    key = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = _changed(value[key], draw)
    if draw.random() < 0.05:
        del value[key]
    return value


def in_json(data, draw):
    return json.dumps(_changed(json.loads(data), draw)).encode()


def in_header(data, draw):
    header = in_json(data[8:HEADER].rstrip(b"\0"), draw)
    return (struct.pack("<Q", len(header)) + header).ljust(HEADER, b"\0") + data[HEADER:]


def in_pages(data, draw):
    return data[:HEADER] + in_bytes(data[HEADER:], draw)


def in_cells(data, draw):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(data)
        with contextlib.closing(sqlite3.connect(file.name)) as index, index:
            name = draw.choice(index.execute("PRAGMA table_info(INDEXES)").fetchall())[1]
            change = f"UPDATE OR IGNORE INDEXES SET {name} = ? WHERE ROW_ID = 1"
            index.execute(change, [draw.choice([*NUMBERS, 0.5, "x", b"x"])])
        return Path(file.name).read_bytes()


def in_message(data, draw):
    """Behind good checksums."""
    return tfrecord(EXAMPLE, in_bytes(EXAMPLE, draw))


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    return [place for key in keys for place in [(value, key), *_places(value[key])]]


def by_grafts(data, draw):
    """A part of the JSON takes the place of another, mostly one of its own type."""
    places = _places(root := json.loads(data))
    for _ in range(draw.choice([1, 1, 2])):
        parent, key = draw.choice(places)
        parts = [other[name] for other, name in places]
        alike = [x for x in parts if type(x) is type(parent[key])]
        parent[key] = copy.deepcopy(draw.choice(draw.choice([alike, alike, parts, VALUES])))
    return as_json(root)


def in_safetensors(way, key=None):
    """In the header, or in the JSON that its metadata have under `key`."""

    def damaged(data, draw):
        end = 8 + int.from_bytes(data[:8], "little")
        if key is None:
            header = way(data[8:end], draw)
        else:
            metadata = (members := json.loads(data[8:end]))["__metadata__"]
            metadata[key] = way(metadata[key].encode(), draw).decode()
            header = as_json(members)
        return struct.pack("<Q", len(header)) + header + data[end:]

    return damaged


def exports():
    """A model with a gradient, an update and every kind of argument, and weights."""
    conv, gradient = nn.Conv2d(1, 2, 2, weight_init="ones"), ops.GradOperation()

    def loss(x):
        parts = ops.split(nn.MaxPool2d(2)(conv(x))[..., None, 1:, ::-1], 1, 2)
        return (ops.concat(parts).astype(ms.float16) ** 2.5).sum()

    def step(x):
        ops.assign(conv.weight, conv.weight * 2)
        picked = x[0, 0, [2, 0], ms.Tensor([1, 3])], x[0, 0, np.eye(4, dtype=bool)]
        return {"gradient": gradient(gradient(loss))(x), "rest": [picked, None]}

    values = {"w": np.ones((2, 3), np.float16), "n": np.array(7), "text": np.array("é")}
    with tempfile.TemporaryDirectory() as folder:
        ms.export(step, ms.Tensor(INPUT), file_name=f"{folder}/net", file_format="MINDIR")
        for suffix in ".safetensors", ".npz":
            _formats.of(suffix).save(Path(folder, f"weights{suffix}"), values.items(), False)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def strategy():
    content = ParallelStrategyMap(current_stage=0)
    layout = content.parallel_layout_item.add(param_name="w").parallel_layouts
    layout.dev_matrix.add(dim=[2, 2])
    layout.tensor_map.add(dim=[1, -1])
    layout.field, layout.opt_weight_shard_step, layout.opt_weight_shard_size = 0, 1, 2
    return content.SerializeToString()


def mindrecord():
    fields = {
        "label": {"type": "int32"},
        "name": {"type": "string"},
        "image": {"type": "bytes"},
        "boxes": {"type": "int64", "shape": [-1, 2]},
        "scores": {"type": "float32", "shape": [2]},
    }
    row = {"label": 3, "name": "é", "image": b"abc", "boxes": [[1, 2**40]], "scores": [0.5, 3]}
    with tempfile.TemporaryDirectory() as folder:
        writer = FileWriter(f"{folder}/data")
        writer.add_schema(fields)
        writer.set_header_size(HEADER)
        writer.set_page_size(2 * HEADER)
        writer.write_raw_data([row] * 3)
        writer.commit()
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def as_json(value):
    return json.dumps(value).encode()


EXAMPLE = example(ids=[1, -2, 300, 4], weight=[0.5], text=[b"ab", b"c"])
COLUMNS = {"ids": {"type": "int32", "shape": [2, 2]}, "text": {"type": "uint8", "shape": [-1, 3]}}
OBJECT = {
    "image_id": 1,
    "category_id": 2,
    "bbox": [1, 2, 3, 4],
    "segmentation": [[1, 2]],
    "area": 1,
}
COCO = {
    "images": [{"id": 1, "file_name": "a.png"}],
    "categories": [{"id": 2, "name": "cat", "isthing": 1}],
    "annotations": [{**OBJECT, "iscrowd": 0, "segments_info": [OBJECT]}],
}
VOC = b"""<annotation><object><name>cat</name><difficult>1</difficult><bndbox><xmin>1</xmin>
<ymin>2</ymin><xmax>4</xmax><ymax>6.5</ymax></bndbox></object></annotation>"""
CHECKPOINTS = Path(__file__).parents[1] / "checkpoints/data"
FILES = {
    **mindrecord(),
    **exports(),
    "strategy": strategy(),
    "data.tfrecord": tfrecord(EXAMPLE, EXAMPLE),
    "schema.json": as_json({"columns": COLUMNS, "numRows": 2}),
    "coco.json": as_json(COCO),
    "a.png": encoded(PICTURE, "PNG"),
    "manifest": as_json({"source": "a.png", "usage": "TRAIN", "annotation": [{"name": "cat"}]}),
    "clue.json": as_json({"id": 1, "abst": "é", "keyword": ["a", "b"], "label": "0"}),
    "table.csv": b'a,b,c\n1,2.5,"x,""y"\n3,4,z\n',
    "vocab.txt": "[UNK]\na\né\n".encode(),
    "ImageSets/Main/train.txt": b"a\n",
    "Annotations/a.xml": VOC,
    "JPEGImages/a.jpg": encoded(PICTURE, "JPEG"),
    "t10k-images-idx3-ubyte": struct.pack(">4I", 0x803, 2, 2, 2) + bytes(range(8)),
    "t10k-labels-idx1-ubyte.gz": gzip.compress(struct.pack(">2I", 0x801, 2) + b"\1\2", mtime=0),
    **{f"{x}/a/a.{x}": encoded(PICTURE, x) for x in ("jpeg", "png", "bmp", "tiff", "gif", "webp")},
    **{name: (CHECKPOINTS / name).read_bytes() for name in ("tensors.ckpt", "later.ckpt")},
}
BYTES, JSON = [in_bytes], [in_bytes, in_json, in_json]


def coco(task):
    return "coco.json", JSON, lambda at: ds.CocoDataset(at, at / "coco.json", task)


def images(kind, module):
    def read(at):
        return ds.ImageFolderDataset(at / kind, None, 1).map(module.Decode(), None, None, None, 1)

    return f"{kind}/a/a.{kind}", BYTES, read


def run_model(at):
    """A model that loads may still refuse its input, as any network may."""
    net = nn.GraphCell(ms.load(at / "net.mindir"))
    with contextlib.suppress(IndexError, MemoryError, RuntimeError, TypeError, ValueError):
        return net(ms.Tensor(INPUT))


def merge_slices(at):
    """A layout that loads may still be that of other slices."""
    layouts = ms.build_searched_strategy(at / "strategy")
    with contextlib.suppress(KeyError, NotImplementedError, ValueError):
        return [ms.merge_sliced_parameter([ms.Parameter(INPUT[0, 0], "w")] * 4, layouts)]


# The file, the ways to damage it, and what reads it, given its folder.
TARGETS = {
    "MindRecord": ("data", [in_bytes, in_header, in_pages], lambda at: ds.MindDataset(at / "data")),
    "MindRecord index": ("data.db", [in_bytes, in_cells], lambda at: ds.MindDataset(at / "data")),
    "TFRecord": (
        "data.tfrecord",
        [in_bytes, in_message],
        lambda at: ds.TFRecordDataset(at / "data.tfrecord"),
    ),
    "TFRecord schema": (
        "schema.json",
        JSON,
        lambda at: ds.TFRecordDataset(at / "data.tfrecord", at / "schema.json"),
    ),
    **{f"COCO {task}": coco(task) for task in ("Detection", "Stuff", "Panoptic")},
    "VOC": ("Annotations/a.xml", BYTES, lambda at: ds.VOCDataset(at, "Detection")),
    "VOC list": ("ImageSets/Main/train.txt", BYTES, lambda at: ds.VOCDataset(at, "Detection")),
    "manifest": ("manifest", JSON, lambda at: ds.ManifestDataset(at / "manifest")),
    "CLUE": ("clue.json", JSON, lambda at: ds.CLUEDataset(at / "clue.json", "CSL")),
    "CSV": ("table.csv", BYTES, lambda at: ds.CSVDataset(at / "table.csv", ",", [0, 0.0, ""])),
    "vocabulary": ("vocab.txt", BYTES, lambda at: ds.text.Vocab.from_file(at / "vocab.txt")),
    "MNIST": ("t10k-images-idx3-ubyte", BYTES, ds.MnistDataset),
    "MNIST gzip": ("t10k-labels-idx1-ubyte.gz", BYTES, ds.MnistDataset),
    **{
        f"{kind} with {library}": images(kind, module)
        for kind in ("jpeg", "png", "bmp", "tiff", "gif", "webp")
        for library, module in (("OpenCV", c_transforms), ("Pillow", py_transforms))
    },
    **{
        f"checkpoint {name}": (name, BYTES, lambda at, x=name: ms.load_checkpoint(str(at / x)))
        for name in ("tensors.ckpt", "later.ckpt")
    },
    "strategy": ("strategy", BYTES, merge_slices),
    "safetensors": (
        "weights.safetensors",
        [in_bytes, in_safetensors(in_json), in_safetensors(by_grafts)],
        lambda at: ms.load_checkpoint(at / "weights.safetensors"),
    ),
    "npz": (
        "weights.npz",
        BYTES,
        lambda at: _formats.load("convert", at / "weights.npz", [".npz"], lambda _: True),
    ),
    "MINDIR": (
        "net.mindir",
        [
            in_bytes,
            in_safetensors(by_grafts, "porcini.outline"),
            *(in_safetensors(way, "porcini.model") for way in (in_json, *[by_grafts] * 3)),
        ],
        run_model,
    ),
}


def write_files(folder):
    for name, data in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def read(target, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = TARGETS[target][2](folder)
        return rows(result) if isinstance(result, ds.Dataset) else result


def fault(target, folder, seed):
    """What is wrong with how one damaged file is met, if anything."""
    (name, ways, _), draw = TARGETS[target], random.Random(seed)
    (folder / name).write_bytes(draw.choice(ways)(FILES[name], draw))
    try:
        read(target, folder)
    except Exception as error:
        expected = type(error) in (RuntimeError, ValueError) and "MemoryError" not in str(error)
        if not expected or str(folder) not in str(error):
            return f"{target}, seed {seed}: {error!r}"
    finally:
        (folder / name).write_bytes(FILES[name])
    return None


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    used = int(re.findall(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, used + 2**31))
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for target in (x for x in TARGETS if all(word in x for word in options.words)):
            print(target, flush=True)
            for seed in range(options.seed, options.seed + options.files):
                print(seed, end="\r", file=sys.stderr, flush=True)  # A crash leaves it in sight.
                signal.setitimer(signal.ITIMER_PROF, 5)  # It ends the process.
                if found := fault(target, Path(folder), seed):
                    faults += 1
                    print(" ", found, flush=True)
    raise SystemExit(f"{faults} faults" if faults else 0)


if __name__ == "__main__":
    main()
