"""Whole networks, exported: in ONNX Runtime, in a GraphCell, and in a C++ program."""

import importlib
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import IS_LONG, as_arrays, leaves

import mindspore as ms
from mindspore import Tensor, nn, ops

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/dev"


class DetectorHead(nn.Cell):
    """Faster R-CNN after its backbone: proposals, suppression, and each region's class and box."""

    STRIDE, SIDES = 16, (32, 64, 128)

    def __init__(self, kit, channels, height, width, proposals):
        super().__init__()
        ys, xs, sides = np.meshgrid(range(height), range(width), self.SIDES, indexing="ij")
        corners = [self.STRIDE * at + sign * sides / 2 for sign in (-1, 1) for at in (xs, ys)]
        self.anchors = Tensor(np.stack(corners, -1).reshape(-1, 4), ms.float32)
        self.proposals = proposals
        self.propose = kit.sequence(
            kit.conv(channels, channels, 3), kit.relu(), kit.conv(channels, 5 * len(self.SIDES), 1)
        )
        self.decode = ops.BoundingBoxDecode((self.STRIDE * height, self.STRIDE * width))
        self.classify = kit.sequence(
            *(nn.Flatten(), kit.dense(49 * channels, 4 * channels), kit.relu()),
            kit.dense(4 * channels, 85),
        )

    def construct(self, features):
        found = self.propose(features).transpose(0, 2, 3, 1).reshape(-1, 5)
        scores, best = ops.TopK()(ops.Sigmoid()(found[:, 4]), self.proposals)
        boxes = self.decode(self.anchors[best], found[best][:, :4])
        boxes, _, kept = ops.NMSWithMask(0.5)(ops.concat((boxes, scores[:, None]), 1))
        regions = ops.Pad(((0, 0), (1, 0)))(boxes[:, :4])
        refined = self.classify(ops.ROIAlign(7, 7, 1 / self.STRIDE)(features, regions))
        classes = ops.Softmax()(refined[:, 4:])
        return self.decode(boxes[:, :4], refined[:, :4] / 10), classes, classes.argmax(1), kept


@pytest.fixture
def built(monkeypatch):
    """From a name to a network and its input. Those of the benchmarks have weights of order 1."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    networks, kit = importlib.import_module("networks"), importlib.import_module("kits").Porcini()
    random = np.random.default_rng(0)

    def images(*shape):
        return random.standard_normal(shape, np.float32)

    def build(name):
        if name == "lenet":
            return networks.lenet(kit), images(3, 1, 32, 32)
        if name == "bert":
            sizes = () if IS_LONG else (24, 2, 2)
            return networks.bert(kit, *sizes), random.integers(0, 30522, (2, 128), np.int32)
        if name == "detector":
            *shape, proposals = (256, 48, 80, 300) if IS_LONG else (8, 6, 10, 40)
            return DetectorHead(kit, *shape, proposals), images(1, *shape)
        net = networks.resnet50(kit)
        for x in net.get_parameters():
            if x.ndim == 1:
                x.set_data(Tensor(random.uniform(0.1, 1, x.shape), x.dtype))
        return net, images(2, 3, 224, 224) if IS_LONG else images(1, 3, 33, 33)

    return build


def assert_near(got, want):
    for x, y in zip(got, leaves(as_arrays(want)), strict=True):
        assert (x.dtype, x.shape) == (y.dtype, y.shape)
        assert y.min() != y.max()
        error = abs(x - y.astype(float)).max() / abs(y).max()
        print(f"{y.dtype}{y.shape}: {error:.1e} of the largest")
        assert error <= (1e-4 if y.dtype.kind == "f" else 0)


@pytest.mark.parametrize("name", ["lenet", "resnet50", "bert", "detector"])
def test_onnx_runtime_gives_our_outputs(built, name, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    net, x = built(name)
    ms.export(net, Tensor(np.zeros_like(x)), file_name=tmp_path / name, file_format="ONNX")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(tmp_path / f"{name}.onnx", options)
    assert_near(session.run(None, {"input_0": x}), net(Tensor(x)))


@pytest.mark.parametrize("name", ["lenet", "bert", "detector", *["resnet50"] * IS_LONG])
def test_a_graph_cell_gives_the_same_bits(built, name, tmp_path):
    ms.set_context(mode=ms.GRAPH_MODE)
    net, x = built(name)
    ms.export(net, Tensor(np.zeros_like(x)), file_name=tmp_path / name, file_format="MINDIR")
    loaded = nn.GraphCell(ms.load(tmp_path / f"{name}.mindir"))
    np.testing.assert_equal(as_arrays(loaded(Tensor(x))), as_arrays(net(Tensor(x))))


def test_the_cpp_example_runs_against_the_installed_package(built, tmp_path):
    if not (BUILD / "src/library/libporcini.so").exists():
        pytest.skip("`make build` builds the library")

    def run(*command, status=0):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    run("cmake", "--install", BUILD, "--prefix", "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    run("cmake", "-S", ROOT / "examples/cpp", "-B", ".", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", ".")
    libraries = run("ldd", "predict").replace(str(tmp_path), "")
    assert "python" not in libraries
    assert str(ROOT) not in libraries

    for name in "lenet", *["bert", "resnet50"] * IS_LONG:
        net, x = built(name)
        ms.export(net, Tensor(x), file_name=tmp_path / "net", file_format="MINDIR")
        x.tofile(tmp_path / "input")
        want = net(Tensor(x))
        printed = run("./predict", "net.mindir", "input")
        assert_near([np.float32(printed.split()).reshape(want.shape)], want)
    assert "input: the header claims" in run("./predict", "input", status=1)
