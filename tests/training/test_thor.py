"""THOR's steps, against dense Kronecker factors in NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import mindspore as ms
from mindspore import Tensor, context, nn
from mindspore import dataset as ds
from mindspore.train.train_thor import ConvertModelUtils

BATCH, DAMPING, SCALE = 3, 0.04, 8.0
rng = np.random.default_rng(0)


def normal(*shape):
    return rng.standard_normal(shape, np.float32)


class Weighed(nn.Cell):
    """A loss whose gradient at the layer's output is `dy`."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def construct(self, x, dy):
        return (self.layer(x) * dy).sum()


def steps_of(layer, x, dy, **settings):
    """What one step at a rate of 1 takes from each parameter."""
    net = Weighed(layer)
    before = [each.asnumpy().copy() for each in net.trainable_params()]
    optimizer = nn.thor(net, Tensor([1.0]), Tensor([DAMPING]), 0.9, 0, SCALE, BATCH, **settings)
    nn.TrainOneStepCell(net, optimizer, SCALE)(Tensor(x), Tensor(dy))
    return [old - new.asnumpy() for old, new in zip(before, net.trainable_params(), strict=True)]


def inverse(rows, count, damping):
    block = np.arange(rows.shape[1]) // 128
    moment = rows.T.astype(float) @ rows / count * (block[:, None] == block)
    return np.linalg.inv(moment + damping**0.5 * np.eye(len(moment)))


@pytest.fixture(params=[False, True], ids=["CPU", "Ascend"])
def is_ascend(request, monkeypatch):
    target = "Ascend" if request.param else "CPU"
    monkeypatch.setitem(context._options.values, "device_target", target)
    return request.param


def test_a_dense_layer_wider_than_a_block(mode, is_ascend):
    x, dy = normal(BATCH, 130), normal(BATCH, 140)
    weight, bias = steps_of(nn.Dense(130, 140), x, dy)
    a, g = inverse(x, BATCH if is_ascend else 130, DAMPING), inverse(dy * BATCH, BATCH, DAMPING)
    np.testing.assert_allclose(weight, g @ dy.T @ x @ a, atol=2e-4)
    np.testing.assert_allclose(bias, dy.sum(0), atol=1e-5)


def test_a_convolution(mode, is_ascend):
    x, dy, places = normal(BATCH, 2, 7, 6), normal(BATCH, 4, 3, 4), 12
    window = {"stride": 2, "padding": 1, "dilation": (2, 1)}
    (found,) = steps_of(nn.Conv2d(2, 4, (3, 2), pad_mode="pad", **window), x, dy)
    spans = sliding_window_view(np.pad(x, [(0, 0)] * 2 + [(1, 1)] * 2), (5, 2), (2, 3))
    patches = np.moveaxis(spans[:, :, ::2, ::2, ::2], 1, 3).reshape(BATCH, places, -1)
    slopes = dy.reshape(BATCH, 4, places).swapaxes(1, 2)
    samples = (np.concatenate(r) if is_ascend else r.mean(0) for r in (patches, slopes * BATCH))
    a, g = (inverse(rows, len(rows), DAMPING / places) for rows in samples)
    gradient = np.einsum("npo,npi->oi", slopes, patches)
    np.testing.assert_allclose(found.reshape(4, -1), g @ gradient @ a / places, atol=1e-4)


@pytest.mark.parametrize("table", [nn.Embedding, nn.EmbeddingLookup])
def test_a_table(mode, table):
    ids, dy = np.array([[0, 2], [2, 2], [4, 0]], np.int32), normal(BATCH, 2, 4)
    (found,) = steps_of(table(5, 4), ids, dy)
    hot, rows = np.eye(5)[ids.ravel()], dy.reshape(-1, 4)
    expected = inverse(hot, BATCH, DAMPING) @ hot.T @ rows @ inverse(rows * BATCH, 6, DAMPING)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_layer_norms_have_a_diagonal_curvature_and_steps_are_clipped(mode):
    x, dy = normal(BATCH, 4), normal(BATCH, 4)
    _, beta = steps_of(nn.LayerNorm((4,)), x, dy, enable_clip_grad=True)
    expected = dy.sum(0) / (dy.sum(0) ** 2 / BATCH + DAMPING**0.5)
    np.testing.assert_allclose(beta, expected / np.linalg.norm(expected), atol=1e-5)


def test_decay_is_filtered_and_is_not_scaled():
    net = nn.Dense(2, 2, "ones", "ones")
    settings = {"weight_decay": 0.25, "loss_scale": 8.0, "decay_filter": lambda x: x.ndim > 1}
    optimizer = nn.thor(net, Tensor([1.0]), Tensor([DAMPING]), 0.9, **settings)
    optimizer(tuple(each * 0 for each in optimizer.parameters))
    assert (net.weight.asnumpy().max(), net.bias.asnumpy().min()) == (0.75, 1)


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_a_converted_model_learns_and_measures_every_few_steps(mode, level):
    ms.set_seed(0)
    x = normal(64, 1, 4, 4)
    labels = (x[:, 0, 0, 0] > 0).astype(np.int32)
    data = ds.NumpySlicesDataset((x, labels), shuffle=False).batch(16)
    net = nn.SequentialCell(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.Flatten(), nn.Dense(64, 2))
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    optimizer = nn.thor(net, 0.02, Tensor([0.03]), 0.9, batch_size=16, frequency=3)
    parts = net, loss, optimizer, {"acc"}
    model = ConvertModelUtils().convert_to_thor_model(ms.Model(*parts), *parts, level)
    seen = []

    class Note(ms.train.Callback):
        def step_end(self, run_context):
            seen.append(optimizer.inverses[0].asnumpy().tobytes())

    model.train(8, data, Note(), dataset_sink_mode=False)
    assert [seen.index(each) for each in seen[:7]] == [0, 0, 0, 3, 3, 3, 6]
    assert model.eval(data)["acc"] > 0.9


def test_another_optimizer_keeps_its_model():
    net = nn.Dense(2, 2)
    model = ms.Model(net, nn.MSELoss(), optimizer := nn.SGD(net.trainable_params()))
    assert ConvertModelUtils.convert_to_thor_model(model, net, optimizer=optimizer) is model


@pytest.mark.parametrize(("damping", "error"), [(0.1, TypeError), (Tensor([-1.0]), ValueError)])
def test_bad_damping(damping, error):
    with pytest.raises(error, match=r"thor: 'damping' is .*; expected"):
        nn.thor(nn.Dense(2, 2), 0.1, damping, 0.9)
