"""A layer's curvature, as the Kronecker product of two small matrices.

They are the second moments of its inputs, A, and of its outputs' gradients, G. Of each, only square
blocks along the diagonal are kept.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from mindspore import context, ops
from mindspore.common import _autodiff
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer import Conv2d, Dense, Embedding, EmbeddingLookup

_BLOCK = 128


def _blocks_of(rows: Tensor, block: int) -> Any:
    """From (n, size) to (blocks, n, block), with zeros to fill the last."""
    padded = ops.Pad(((0, 0), (0, -rows.shape[1] % block)))(rows)
    return padded.reshape(len(rows), -1, block).swapaxes(0, 1)


def _times(rows: Tensor, matrix: Tensor) -> Any:
    product = ops.BatchMatMul()(_blocks_of(rows, matrix.shape[-1]), matrix)
    return product.swapaxes(0, 1).reshape(len(rows), -1)[:, : rows.shape[1]]


def _set_moment(matrix: Parameter, rows: Tensor, count: int) -> None:
    blocks = _blocks_of(rows, matrix.shape[-1])
    ops.assign(matrix, ops.BatchMatMul(transpose_a=True)(blocks, blocks) / count)


def _identity(size: int, block: int) -> Any:
    block = min(size, block)
    return ops.tile(ops.eye(block, block, mstype.float32), (math.ceil(size / block), 1, 1))


def _inverse(matrix: Tensor, damping: Tensor) -> Any:
    size = matrix.shape[-1]
    damped = matrix + damping * _identity(size, size)
    return 1 / damped if size == 1 else ops.MatrixInverse()(damped)


class Curvature(Cell):
    """Takes the place of the operator that applies a layer's weight.

    While `thor` is set, the backward pass leaves A and G in its parameters.
    """

    # A's blocks are single numbers if this is 1, and G is whole if that is None.
    _blocks: tuple[int, int | None] = _BLOCK, _BLOCK

    def __init__(self, layer: Cell, slot: str, weight: Parameter, sizes: tuple[int, int]) -> None:
        super().__init__(auto_prefix=False)
        self.thor = True
        self._operator: Callable[..., Any] = getattr(layer, slot)
        self._is_ascend = context.get_context("device_target") == "Ascend"
        self.weight = weight

        def state(name: str, value: Any) -> Parameter:
            return Parameter(value, f"{weight.name}.{name}", requires_grad=False)

        a, g = (_identity(n, block or n) for n, block in zip(sizes, self._blocks, strict=True))
        self.matrix_a, self.matrix_g = state("matrix_a", a), state("matrix_g", g)
        # How many times the layer applies its weight to one sample.
        self.places = state("places", 1.0)
        layer.insert_child_to_cell(slot, self)

    def construct(self, *inputs: Any) -> Any:
        y = self._operator(*inputs)
        if not self.thor:
            return y
        return _autodiff.with_hook(y, functools.partial(self._note, *inputs), self.cls_name)

    def _note(self, x: Tensor, weight: Tensor, dy: Tensor) -> None:
        x, dy = x.astype(mstype.float32), dy.astype(mstype.float32)
        _set_moment(self.matrix_a, x, len(x) if self._is_ascend else x.shape[1])
        _set_moment(self.matrix_g, dy, len(dy))

    def inverses(self, damping: Tensor, batch_size: int, loss_scale: float) -> tuple[Any, Any]:
        """Those of A and G, after the root of `damping` is added to each diagonal."""
        root, scale = ops.sqrt(damping / self.places), ops.sqrt(1 / self.places)
        factors = self._inputs_moment(batch_size), self.matrix_g * (batch_size / loss_scale) ** 2
        a, g = (_inverse(each, root) * scale for each in factors)
        return a, g

    def _inputs_moment(self, batch_size: int) -> Any:
        return self.matrix_a

    def preconditioned(self, gradient: Tensor, a: Tensor, g: Tensor) -> Any:
        """The gradient times the inverses `a` and `g`."""
        rows = gradient.reshape(len(gradient), -1)
        return _times(_times(rows, a).T, g).T.reshape(gradient.shape)


class _ConvolutionCurvature(Curvature):
    """Each place of the window counts as a sample. Only Ascend tells a batch's images apart."""

    def __init__(self, layer: Conv2d) -> None:
        self._area = math.prod(layer.kernel_size)
        self._windows = ops.Conv2D(self._area, **layer._window())
        sizes = layer.in_channels * self._area, layer.out_channels
        super().__init__(layer, "conv2d", layer.weight, sizes)

    def _note(self, x: Tensor, weight: Tensor, dy: Tensor) -> None:
        x, dy = x.astype(mstype.float32), dy.astype(mstype.float32)
        if not self._is_ascend:
            x, dy = x.mean(0, keep_dims=True), dy.mean(0, keep_dims=True)
        # Each of these kernels picks one element of the window.
        pickers = _identity(self._area, self._area).reshape(-1, 1, *weight.shape[2:])
        patches = self._windows(x.reshape(-1, 1, *x.shape[2:]), pickers)
        places = math.prod(dy.shape[2:])
        for matrix, images in (self.matrix_a, patches), (self.matrix_g, dy):
            rows = images.reshape(len(x), -1, places).swapaxes(1, 2).reshape(len(x) * places, -1)
            _set_moment(matrix, rows, len(rows))
        ops.assign(self.places, places)


class _TableCurvature(Curvature):
    """The inputs are one-hot, so A is diagonal: it counts the uses of each row."""

    _blocks = 1, None

    def _note(self, table: Tensor, ids: Tensor, axis: int, dy: Tensor) -> None:  # type: ignore[override]
        ones = ops.ones((ids.size, 1, 1), mstype.float32)
        ops.assign(self.matrix_a, ops.UnsortedSegmentSum()(ones, ids.reshape(-1), len(table)))
        _set_moment(self.matrix_g, dy.astype(mstype.float32).reshape(ids.size, -1), ids.size)

    def _inputs_moment(self, batch_size: int) -> Any:
        return self.matrix_a / batch_size

    def preconditioned(self, gradient: Tensor, a: Tensor, g: Tensor) -> Any:
        return _times(gradient * a[:, 0], g)


def _watch_layer(layer: Cell) -> None:
    match layer:
        case Dense(weight=Parameter(requires_grad=True) as weight):
            Curvature(layer, "matmul", weight, (layer.in_channels, layer.out_channels))
        case Conv2d(weight=Parameter(requires_grad=True), group=1, format="NCHW"):
            _ConvolutionCurvature(layer)
        case Embedding() | EmbeddingLookup() if layer.embedding_table.requires_grad:
            slot = "gather" if isinstance(layer, Embedding) else "gatherv2"
            sizes = layer.vocab_size, layer.embedding_size
            _TableCurvature(layer, slot, layer.embedding_table, sizes)


def watch(network: Cell) -> list[Curvature]:
    """Gives a `Curvature` to each trained layer that can have one and lacks it, and lists all."""
    for _, layer in list(network.cells_and_names()):
        if not any(isinstance(child, Curvature) for child in layer.cells()):
            _watch_layer(layer)
    return [cell for _, cell in network.cells_and_names() if isinstance(cell, Curvature)]
