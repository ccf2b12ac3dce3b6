"""Each layer's result and gradients against PyTorch's, and its parameters' names and shapes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytorch_oracle import F, assert_agrees, normal, positive, torch

import mindspore as ms
from mindspore import Tensor, nn, ops

ROWS, LINE, IMAGE, VOLUME = normal(3, 4), normal(2, 4, 7), normal(2, 4, 5, 6), normal(2, 4, 3, 4, 5)
SQUARE = np.float32([[4, 1, 0.5], [1, 3, -1], [0.5, -1, 5]])
IDS = np.int32([[0, 4, 4], [2, 1, 4]])

ACTIVATIONS = {
    "celu": F.celu,
    "elu": F.elu,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),
    "hardtanh": F.hardtanh,
    "hshrink": F.hardshrink,
    "hsigmoid": F.hardsigmoid,
    "hswish": F.hardswish,
    "leakyrelu": lambda x: F.leaky_relu(x, 0.2),
    "logsigmoid": F.logsigmoid,
    "logsoftmax": lambda x: x.log_softmax(-1),
    "mish": F.mish,
    "relu": F.relu,
    "relu6": F.relu6,
    "selu": F.selu,
    "sigmoid": torch.sigmoid,
    "silu": F.silu,
    "softmax": lambda x: x.softmax(-1),
    "softmin": lambda x: F.softmin(x, -1),
    "softshrink": F.softshrink,
    "softsign": F.softsign,
    "tanh": torch.tanh,
    "tanhshrink": F.tanhshrink,
}


def batch_norm(x, gamma, beta):
    return F.batch_norm(x, None, None, gamma, beta, training=True)


def clipped(x, limit, axis=None):
    return x * limit / x.norm(dim=axis, keepdim=True).clamp(min=limit)


def ssim(x, y):
    bell = torch.exp(-torch.tensor([1.0, 0, 1]).double() / (2 * 1.5**2))
    window = (torch.outer(bell, bell) / bell.sum() ** 2).reshape(9, 1)
    a, b = (F.unfold(each, 3).reshape(*each.shape[:2], 9, -1) for each in (x, y))
    mean_a, mean_b = ((each * window).sum(2, keepdim=True) for each in (a, b))
    a, b = a - mean_a, b - mean_b
    contrast = (2 * (a * b * window).sum(2) + 0.03**2) / (
        ((a * a + b * b) * window).sum(2) + 0.03**2
    )
    luminance = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
    return (luminance[:, :, 0] * contrast).mean(2), contrast.mean(2)


def ms_ssim(x, y):
    return (ssim(x, y)[1] ** 0.3 * ssim(F.avg_pool2d(x, 2), F.avg_pool2d(y, 2))[0] ** 0.7).mean(1)


def by_field(merge):
    def oracle(ids, weights, fields, table):
        vectors = table[ids] * weights[..., None]
        rows = [
            merge(vectors[i, at], weights[i, at]) if at.any() else torch.zeros(3).double()
            for i in range(2)
            for at in (fields[i] == 0, fields[i] == 1)
        ]
        return torch.stack(rows).reshape(2, 2, 3)

    return oracle


class Given(nn.Cell):
    """A layer with its later arguments fixed. Several results are stacked."""

    def __init__(self, layer, *args, **kwargs):
        super().__init__()
        self.layer, self.args, self.kwargs = layer, args, kwargs

    def construct(self, x):
        result = self.layer(x, *self.args, **self.kwargs)
        return ops.stack(result) if isinstance(result, tuple) else result


PICTURE = positive(2, 2, 8, 8)
NOISY = PICTURE + normal(2, 2, 8, 8, seed=1) / 10
FIELDS = IDS, positive(2, 3), np.int32([[0, 1, 0], [1, 1, 1]])

# The layer, the oracle and the inputs.
CASES = {
    "Dense": (lambda: nn.Dense(4, 2), F.linear, ROWS),
    "Dense of rank 4": (
        lambda: nn.Dense(6, 2, has_bias=False, activation="tanh"),
        lambda x, w: F.linear(x, w).tanh(),
        IMAGE,
    ),
    "Conv1d": (
        lambda: nn.Conv1d(4, 2, 3, 2, "pad", 1),
        lambda x, w: F.conv1d(x, w[:, :, 0], None, 2, 1),
        LINE,
    ),
    "Conv2d": (
        lambda: nn.Conv2d(4, 6, (3, 2), group=2, has_bias=True),
        lambda x, w, b: F.conv2d(F.pad(x, (0, 1, 1, 1)), w, b, groups=2),
        IMAGE,
    ),
    "Conv2d NHWC": (
        lambda: nn.Conv2d(6, 2, 2, pad_mode="valid", has_bias=True, data_format="NHWC"),
        lambda x, w, b: F.conv2d(x.movedim(3, 1), w.movedim(3, 1), b).movedim(1, 3),
        IMAGE,
    ),
    "Conv3d": (lambda: nn.Conv3d(4, 2, 2, pad_mode="valid", has_bias=True), F.conv3d, VOLUME),
    "Conv1dTranspose": (
        lambda: nn.Conv1dTranspose(4, 2, 3, 2, "pad", 1),
        lambda x, w: F.conv_transpose1d(x, w[:, :, 0], None, 2, 1),
        LINE,
    ),
    "Conv2dTranspose": (
        lambda: nn.Conv2dTranspose(4, 6, 3, 2, "valid", 0, 2, 2, True),
        lambda x, w, b: F.conv_transpose2d(x, w, b, 2, groups=2, dilation=2),
        IMAGE,
    ),
    "Conv2dTranspose same": (
        lambda: nn.Conv2dTranspose(4, 2, 4, 2),
        lambda x, w: F.conv_transpose2d(x, w, None, 2, 1),
        IMAGE,
    ),
    "Conv3dTranspose": (
        lambda: nn.Conv3dTranspose(4, 2, 3, 2, "pad", 1, output_padding=1),
        lambda x, w: F.conv_transpose3d(x, w, None, 2, 1, 1),
        VOLUME,
    ),
    "MaxPool1d": (lambda: nn.MaxPool1d(3, 2), lambda x: F.max_pool1d(x, 3, 2), LINE),
    "AvgPool1d": (lambda: nn.AvgPool1d(3, 2), lambda x: F.avg_pool1d(x, 3, 2), LINE),
    "MaxPool2d": (
        lambda: nn.MaxPool2d(2, 2, "same"),
        lambda x: F.max_pool2d(x, 2, ceil_mode=True),
        IMAGE,
    ),
    "AvgPool2d": (
        lambda: nn.AvgPool2d((2, 3), (1, 2)),
        lambda x: F.avg_pool2d(x, (2, 3), (1, 2)),
        IMAGE,
    ),
    "AdaptiveAvgPool1d": (lambda: nn.AdaptiveAvgPool1d(3), torch.nn.AdaptiveAvgPool1d(3), LINE),
    "AdaptiveAvgPool2d": (lambda: nn.AdaptiveAvgPool2d(2), torch.nn.AdaptiveAvgPool2d(2), IMAGE),
    "BatchNorm1d": (lambda: nn.BatchNorm1d(4), batch_norm, ROWS),
    "BatchNorm2d": (lambda: nn.BatchNorm2d(4), batch_norm, IMAGE),
    "BatchNorm3d": (lambda: nn.BatchNorm3d(4), batch_norm, VOLUME),
    "BatchNorm2d frozen": (
        lambda: nn.BatchNorm2d(4, affine=False, moving_var_init=4, use_batch_statistics=False),
        lambda x: x / 2,
        IMAGE,
    ),
    "InstanceNorm2d": (
        lambda: nn.InstanceNorm2d(4),
        lambda x, *p: F.instance_norm(x, None, None, *p),
        IMAGE,
    ),
    "GroupNorm": (lambda: nn.GroupNorm(2, 4), lambda x, *p: F.group_norm(x, 2, *p), IMAGE),
    "LayerNorm": (
        lambda: nn.LayerNorm((4, 7), 1, 1),
        lambda x, *p: F.layer_norm(x, (4, 7), *p, 1e-7),
        LINE,
    ),
    "Conv2dBnAct": (
        lambda: nn.Conv2dBnAct(4, 2, 1, has_bn=True, activation="leakyrelu", alpha=0.1),
        lambda x, w, *p: F.leaky_relu(batch_norm(F.conv2d(x, w), *p), 0.1),
        IMAGE,
    ),
    "DenseBnAct": (
        lambda: nn.DenseBnAct(4, 2, activation=ops.Tanh()),
        lambda *x: F.linear(*x).tanh(),
        ROWS,
    ),
    "Embedding": (lambda: nn.Embedding(5, 3), F.embedding, IDS),
    "EmbeddingLookup": (
        lambda: nn.EmbeddingLookup(5, 3, max_norm=1.2),
        lambda ids, table: clipped(table[ids], 1.2, -1),
        IDS,
    ),
    "fields SUM": (
        lambda: nn.MultiFieldEmbeddingLookup(5, 3, 2),
        by_field(lambda x, w: x.sum(0)),
        *FIELDS,
    ),
    "fields MEAN": (
        lambda: nn.MultiFieldEmbeddingLookup(5, 3, 2, operator="MEAN"),
        by_field(lambda x, w: x.sum(0) / w.sum()),
        *FIELDS,
    ),
    "fields MAX": (
        lambda: nn.MultiFieldEmbeddingLookup(5, 3, 2, operator="MAX"),
        by_field(lambda x, w: x.amax(0)),
        *FIELDS,
    ),
    "GELU exact": (lambda: nn.GELU(False), F.gelu, ROWS),
    "FastGelu": (nn.FastGelu, lambda x: x * torch.sigmoid(1.702 * x), ROWS),
    "LeakyReLU steep": (lambda: nn.LeakyReLU(3), lambda x: F.leaky_relu(x, 3), ROWS),
    "PReLU": (lambda: nn.PReLU(4), lambda x, w: F.prelu(x, w.relu()), IMAGE),
    "Threshold": (lambda: nn.Threshold(0.1, 7), lambda x: F.threshold(x, 0.1, 7), ROWS),
    "Flatten": (nn.Flatten, lambda x: x.flatten(1), IMAGE),
    "Pad": (lambda: nn.Pad(((1, 0), (2, 3))), lambda x: F.pad(x, (2, 3, 1, 0)), ROWS),
    "Pad REFLECT": (
        lambda: nn.Pad(((0, 0), (2, 3)), "REFLECT"),
        lambda x: F.pad(x, (2, 3), "reflect"),
        ROWS,
    ),
    "ConstantPad3d": (
        lambda: nn.ConstantPad3d((1, -2, -1, 2), 0.5),
        lambda x: F.pad(x, (1, -2, -1, 2), value=0.5),
        IMAGE,
    ),
    "ZeroPad2d": (lambda: nn.ZeroPad2d(1), lambda x: F.pad(x, (1,) * 4), IMAGE),
    "ReflectionPad2d": (
        lambda: nn.ReflectionPad2d((1, 2, 3, 0)),
        lambda x: F.pad(x, (1, 2, 3, 0), "reflect"),
        IMAGE,
    ),
    "Roll": (lambda: nn.Roll((1, -2), (0, -1)), lambda x: x.roll((1, -2), (0, -1)), LINE),
    "Norm": (lambda: nn.Norm(1, True), lambda x: x.norm(dim=1, keepdim=True), ROWS),
    "ClipByNorm": (
        lambda: Given(nn.ClipByNorm(), Tensor([0.5], ms.float32)),
        lambda x: clipped(x, 0.5),
        ROWS,
    ),
    "ClipByNorm of zeros": (
        lambda: Given(nn.ClipByNorm(1), Tensor(2.0)),
        lambda x: x + 0,
        0 * ROWS,
    ),
    "L1Regularizer": (lambda: nn.L1Regularizer(0.5), lambda x: x.abs().sum() / 2, ROWS),
    "Tril": (lambda: Given(nn.Tril(), 1), lambda x: x.tril(1), LINE),
    "Triu": (lambda: Given(nn.Triu(), -1), lambda x: x.triu(-1), ROWS),
    "MatrixDiag": (nn.MatrixDiag, torch.diag_embed, ROWS),
    "MatrixDiagPart wide": (nn.MatrixDiagPart, lambda x: x.diagonal(0, 1, 2), LINE),
    "MatrixDiagPart tall": (nn.MatrixDiagPart, torch.diag, normal(5, 2)),
    "MatrixSetDiag wide": (nn.MatrixSetDiag, torch.diagonal_scatter, ROWS, normal(3)),
    "MatrixSetDiag tall": (nn.MatrixSetDiag, torch.diagonal_scatter, normal(5, 2), normal(2)),
    "MatMul": (lambda: nn.MatMul(True, True), lambda x, y: x.mT @ y.T, LINE, ROWS),
    "MatInverse": (nn.MatInverse, torch.inverse, SQUARE),
    "MatDet": (nn.MatDet, torch.det, SQUARE),
    "Moments": (
        lambda: Given(nn.Moments(1)),
        lambda x: torch.stack(torch.var_mean(x, 1, False)[::-1]),
        LINE,
    ),
    "ReduceLogSumExp": (lambda: nn.ReduceLogSumExp(1), lambda x: x.logsumexp(1), ROWS + 100),
    "LGamma": (nn.LGamma, torch.lgamma, ROWS),
    "DiGamma": (nn.DiGamma, torch.digamma, positive(5)),
    "IGamma": (
        lambda: Given(lambda x: nn.IGamma()(ops.ones_like(x) * 1.5, x)),
        lambda x: torch.igamma(torch.tensor(1.5), x),
        positive(5),
    ),
    "LBeta": (
        nn.LBeta,
        lambda x, y: x.lgamma() + y.lgamma() - (x + y).lgamma(),
        positive(2),
        np.float32([3, 1e5]),
    ),
    "ResizeBilinear": (
        lambda: Given(nn.ResizeBilinear(), (3, 8), align_corners=True),
        lambda x: F.interpolate(x, (3, 8), mode="bilinear", align_corners=True),
        IMAGE,
    ),
    "ResizeBilinear scaled": (
        lambda: Given(nn.ResizeBilinear(True), scale_factor=2),
        lambda x: F.interpolate(x, scale_factor=2, mode="bilinear"),
        IMAGE,
    ),
    "Unfold": (
        lambda: nn.Unfold([1, 2, 2, 1], [1, 1, 2, 1], [1, 1, 1, 1]),
        lambda x: (
            F.unfold(x, 2, stride=(1, 2)).reshape(2, 4, 4, 4, 3).transpose(1, 2).flatten(1, 2)
        ),
        IMAGE,
    ),
    "CentralCrop": (lambda: nn.CentralCrop(0.5), lambda x: x[..., 1:4, 1:5], IMAGE),
    "ImageGradients": (
        lambda: Given(nn.ImageGradients()),
        lambda x: torch.stack(
            [x.diff(1, 2, append=x[:, :, -1:]), x.diff(1, 3, append=x[..., -1:])]
        ),
        IMAGE,
    ),
    "PSNR": (
        lambda: nn.PSNR(2),
        lambda x, y: 10 * (4 / (x - y).square().mean((1, 2, 3))).log10(),
        PICTURE,
        NOISY,
    ),
    "SSIM": (lambda: nn.SSIM(2, 3), lambda x, y: ssim(x / 2, y / 2)[0].mean(1), PICTURE, NOISY),
    "MSSSIM": (lambda: nn.MSSSIM(1, (0.3, 0.7), 3), ms_ssim, PICTURE, NOISY),
    "TimeDistributed": (lambda: nn.TimeDistributed(nn.Dense(7, 2), 1), F.linear, LINE),
    "TimeDistributed merged": (
        lambda: nn.TimeDistributed(nn.Flatten(), 2, 0),
        lambda x: x.transpose(1, 2).flatten(2),
        IMAGE,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_layer_agrees_with_pytorch(mode, name):
    make, oracle, *inputs = CASES[name]
    assert_agrees(make().set_train(), oracle, *inputs)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_agrees_with_pytorch(name):
    assert_agrees(nn.get_activation(name), ACTIVATIONS[name], 4 * ROWS)


def test_batch_norm_infers_from_the_averages_that_training_left(mode):
    layer, mean, variance = nn.BatchNorm1d(4, eps=0.0, momentum=0.7).set_train(), 0, 1
    for x in ROWS, 2 * ROWS + 1:
        layer(Tensor(x))
        mean, variance = 0.7 * mean + 0.3 * x.mean(0), 0.7 * variance + 0.3 * x.var(0, ddof=1)
    for _ in range(2):
        got = layer.set_train(False)(Tensor(ROWS))
        assert_allclose(got.asnumpy(), (ROWS - mean) / np.sqrt(variance), rtol=1e-5)


def test_a_batch_of_one_value_has_no_variance(mode):
    layer = nn.BatchNorm1d(4, momentum=0.75).set_train()
    layer(Tensor(ROWS[:1]))
    assert_allclose(layer.moving_variance.asnumpy(), [0.75] * 4)


@pytest.mark.parametrize(
    ("make", "shape", "together"),
    [
        (lambda: nn.Dropout(0.75), (4000,), ()),
        (lambda: nn.Dropout2d(0.25), (40, 100, 2, 2), (2, 3)),
        (lambda: nn.Dropout3d(0.25), (40, 100, 2, 1, 2), (2, 3, 4)),
    ],
)
def test_dropout_draws_anew_and_only_in_training(mode, make, shape, together):
    ms.set_seed(0)
    layer, x = make(), ops.ones(shape, ms.float32)
    assert (layer.set_train(False)(x).asnumpy() == 1).all()
    first, second = (layer.set_train()(x).asnumpy() for _ in range(2))
    assert_allclose(np.unique(first), [0, 1 / 0.75])
    assert (first.max(together) == first.min(together)).all()
    assert abs(first.mean() - 1) < 0.05
    assert (first != second).any()


def test_layers_without_a_gradient(mode):
    assert nn.OneHot(0, 3, 5, -1, ms.int32)(Tensor(np.int32([2, 0]))).asnumpy().tolist() == [
        [-1, 5],
        [-1, -1],
        [5, -1],
    ]
    assert nn.Range(3)().asnumpy().tolist() == [0, 1, 2]
    assert nn.Range(2, 1, -0.5)().asnumpy().tolist() == [2, 1.5]
    assert nn.Embedding(3, 2, embedding_table="ones", padding_idx=1)(
        Tensor(np.int32([1, 2]))
    ).asnumpy().tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize(
    ("make", "saved"),
    [
        (lambda: nn.Dense(3, 2), {"weight": (2, 3), "bias": (2,)}),
        (lambda: nn.Conv1d(4, 6, 3, group=2), {"weight": (6, 2, 1, 3)}),
        (
            lambda: nn.Conv1dTranspose(4, 6, 3, weight_init=Tensor(normal(4, 6, 3))),
            {"weight": (4, 6, 1, 3)},
        ),
        (
            lambda: nn.BatchNorm1d(2),
            dict.fromkeys(["moving_mean", "moving_variance", "gamma", "beta"], (2,)),
        ),
        (
            lambda: nn.BatchNorm3d(2),
            dict.fromkeys(
                ["bn2d.moving_mean", "bn2d.moving_variance", "bn2d.gamma", "bn2d.beta"], (2,)
            ),
        ),
        (lambda: nn.Embedding(5, 2), {"embedding_table": (5, 2)}),
        (lambda: nn.PReLU(3), {"w": (3,)}),
    ],
)
def test_parameters_are_saved_as_mindspore_saves_them(make, saved):
    got = [(each.name, each.shape) for each in nn.SequentialCell(make()).get_parameters()]
    assert got == [(f"0.{name}", shape) for name, shape in saved.items()]


def test_a_replaced_operator_is_called(mode):
    dense = nn.Dense(4, 3, "zeros", "ones", activation="relu")
    dense.bias_add, dense.activation.relu = ops.Sub(), ops.Square()
    assert (dense(Tensor(ROWS)).asnumpy() == 1).all()
    assert repr(nn.Dense(4, 3)) == "Dense<in_channels=4, out_channels=3, has_bias=True>"


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda: nn.Dense(0, 1), ValueError, "Dense: 'in_channels' is 0"),
        (lambda: nn.Dense(1, 1, activation=3), TypeError, "Dense: 'activation' is 3"),
        (lambda: nn.Dense(1, 1, activation="rule"), KeyError, "Dense: the activation is 'rule'"),
        (lambda: nn.Dense(2, 1)(Tensor(normal(2))), ValueError, r"'x' has shape \(2,\)"),
        (lambda: nn.Conv2d(4, 6, 3, group=4), ValueError, "expected a divisor of 4 and 6"),
        (lambda: nn.Conv2d(1, 1, 2.5), TypeError, "Conv2d: 'kernel_size' is 2.5"),
        (lambda: nn.Conv1d(4, 1, 1)(Tensor(IMAGE)), ValueError, "Conv1d: .* expected rank 3"),
        (lambda: nn.MaxPool2d(2, pad_mode="pad"), ValueError, "expected 'VALID' or 'SAME'"),
        (lambda: nn.BatchNorm2d(4, momentum=2), ValueError, "'momentum' is 2"),
        (lambda: nn.BatchNorm1d(4)(Tensor(IMAGE)), ValueError, "expected rank 2"),
        (lambda: nn.GroupNorm(2, 2)(Tensor(IMAGE)), ValueError, "is 4; expected 2"),
        (lambda: nn.Dropout(0.0), ValueError, "'keep_prob' is 0.0"),
        (lambda: nn.Embedding(3, 2, padding_idx=3), ValueError, "expected from 0 to 2"),
        (lambda: nn.SSIM()(Tensor(IMAGE), Tensor(IMAGE)), ValueError, "sides of 11 or more"),
    ],
)
def test_a_mistake_is_named(use, error, message):
    with pytest.raises(error, match=message):
        use()
