from functools import partial

from mindspore import ops
from table.row import F, in_torch, row, torch, values

# float32 runs on the library, and float64 by the definition.
BOTH = {"dtypes": ("float16", "float32", "float64"), "loose": ("nan",)}
ONE = {"loose": ("nan",)}


def padded(convolve, pads, **options):
    """PyTorch lists the last axis first."""
    return in_torch(lambda x, w: convolve(F.pad(x, pads), w, **options))


def channels_last(x, w):
    return F.conv2d(x.movedim(-1, 1), w.movedim(-1, 1), padding=1).movedim(1, -1)


def depthwise(x, w):
    return F.conv2d(x, w.transpose(0, 1).reshape(6, 1, 2, 3), groups=3)


ROWS = [
    row(ops.Conv2D(4, (3, 2)), in_torch(F.conv2d), values(2, 3, 6, 5), values(4, 3, 3, 2), **BOTH),
    row(
        ops.Conv2D(4, 3, pad_mode="same", stride=2),
        padded(F.conv2d, (1, 1, 0, 1), stride=2),
        values(2, 3, 6, 5),
        values(4, 3, 3, 3),
        **ONE,
    ),
    row(
        ops.Conv2D(6, 3, 1, "pad", (1, 2, 0, 3), (2, 1), (1, 2), 2),
        padded(F.conv2d, (0, 3, 1, 2), stride=(2, 1), dilation=(1, 2), groups=2),
        values(3, 4, 7, 5),
        values(6, 2, 3, 3),
        **BOTH,
    ),
    row(ops.Conv2D(20, 1), in_torch(F.conv2d), values(2, 33, 1, 1), values(20, 33, 1, 1), **ONE),
    row(
        ops.Conv2D(4, 3, pad_mode="same", data_format="NHWC"),
        in_torch(channels_last),
        values(2, 5, 6, 3),
        values(4, 3, 3, 3),
        **ONE,
    ),
    row(
        ops.Conv3D(4, (1, 2, 3), pad_mode="pad", pad=1, stride=(1, 2, 1)),
        in_torch(partial(F.conv3d, padding=1, stride=(1, 2, 1))),
        values(2, 3, 4, 5, 4),
        values(4, 3, 1, 2, 3),
        **BOTH,
    ),
    row(
        ops.DepthwiseConv2dNative(2, (2, 3)),
        in_torch(depthwise),
        values(4, 3, 5, 6),
        values(2, 3, 2, 3),
        **ONE,
    ),
    *(
        row(
            kind(4, 3, "pad", 1, stride=2, group=2),
            in_torch(
                partial(F.conv_transpose2d, stride=2, padding=1, output_padding=(1, 0), groups=2)
            ),
            values(2, 4, 3, 3),
            values(4, 3, 3, 3),
            (2, 6, 6, 5),
            **BOTH,
        )
        for kind in (ops.Conv2DBackpropInput, ops.Conv2DTranspose)
    ),
    row(
        ops.Conv2DBackpropFilter(4, 3, stride=(2, 1), dilation=(1, 1, 1, 2), group=2),
        in_torch(
            lambda dy, x: torch.nn.grad.conv2d_weight(x, (4, 3, 3, 3), dy, (2, 1), 0, (1, 2), 2)
        ),
        values(2, 4, 3, 3),
        values(2, 6, 8, 7),
        (4, 3, 3, 3),
        **BOTH,
    ),
    row(
        ops.Conv3DBackpropInput(4, 1),
        in_torch(lambda w, dy: F.conv_transpose3d(dy, w)),
        values(4, 3, 2, 2, 2),
        values(1, 4, 2, 3, 2),
        (1, 3, 3, 4, 3),
        **ONE,
    ),
    row(
        ops.Conv3DBackpropFilter(4, 2),
        in_torch(lambda x, dy: torch.nn.grad.conv3d_weight(x, (4, 3, 2, 2, 2), dy)),
        values(5, 3, 3, 4, 3),
        values(5, 4, 2, 3, 2),
        (4, 3, 2, 2, 2),
        **ONE,
    ),
    row(
        ops.Conv3DTranspose(4, 3, 3, pad_mode="pad", pad=1, stride=2, output_padding=1),
        in_torch(partial(F.conv_transpose3d, stride=2, padding=1, output_padding=1)),
        values(5, 4, 2, 3, 2),
        values(4, 3, 3, 3, 3),
        **ONE,
    ),
]
