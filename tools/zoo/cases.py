"""What a row of the table is made of: a model's own modules, its settings, and made-up inputs."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

import mindspore as ms
from mindspore import Tensor, nn, ops
from mindspore.common import _tree

_T = TypeVar("_T")


class Step(nn.Cell):
    """Trains a network that comes without a step, on a weighted sum of all that it returns."""

    def __init__(self, network: nn.Cell, optimizer: nn.Optimizer) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network, optimizer

    def construct(self, *inputs: Any) -> Any:
        def forward() -> Any:
            outputs = [y.astype(ms.float32) for y in _tree.tensors_in(self.network(*inputs))[0]]
            weighed = (
                y * Tensor(np.cos(np.arange(y.size, dtype="f")).reshape(y.shape)) for y in outputs
            )
            return sum(y.sum() / y.size**0.5 for y in weighed), *outputs

        weights = self.optimizer.parameters
        (_, *outputs), gradients = ops.value_and_grad(forward, None, weights, has_aux=True)()
        self.optimizer(gradients)
        return outputs


def weights_of(network: nn.Cell) -> list[ms.Parameter]:
    """Without the state of any optimizer that it holds, which moves even if no gradient comes."""
    cells = [cell for _, cell in network.cells_and_names()]
    if trained := [x for cell in cells if isinstance(cell, nn.Optimizer) for x in cell.parameters]:
        return trained
    # Some models hide the method behind a list, and some losses keep indices in parameters.
    return [x for x in nn.Cell.trainable_params(network) if x.dtype in ms.dtype.float_type]


def on_weights(optimizer: Callable[..., Any], *settings: Any) -> Callable[[nn.Cell], Any]:
    return lambda network: optimizer(weights_of(network), *settings)


momentum = on_weights(nn.Momentum, 0.1, 0.9)


def thor(network: nn.Cell) -> nn.Optimizer:
    return nn.thor(network, Tensor([0.1]), Tensor([0.03]), 0.9, batch_size=2)


class Case:
    """`step(network, optimizer)` makes the training cell. With None, the network is one."""

    def __init__(
        self,
        network: nn.Cell,
        *inputs: Any,
        step: Callable[..., Any] | None = Step,
        optimizer: Callable[[nn.Cell], nn.Optimizer] = momentum,
    ) -> None:
        self.network, self.inputs = network, inputs
        self.step = step(network, optimizer(network)) if step else network


Table = dict[str, Callable[[], Case]]


class Package:
    """A folder of the model at hand, whose modules are imported as they are named."""

    def __init__(self, name: str = "") -> None:
        self._prefix = name and f"{name}."

    def __getattr__(self, name: str) -> Any:
        module = importlib.import_module(self._prefix + name)
        return Package(module.__name__) if hasattr(module, "__path__") else module


top, src = Package(), Package("src")


def changed(settings: _T, **changes: Any) -> _T:
    for name, value in changes.items():
        setattr(settings, name, value)
    return settings


def config(**changes: Any) -> Any:
    """The model's default YAML file, as its own loader reads it, for the current device target."""
    try:
        loader: ModuleType = src.model_utils.config
    except ModuleNotFoundError:
        loader = top.model_utils.config
    return changed(loader.config, device_target=ms.get_context("device_target"), **changes)


def scaled(step: Callable[..., Any], **more: Any) -> Callable[..., Any]:
    """A step that takes a cell to update its loss scale."""
    return lambda *parts: step(*parts, nn.DynamicLossScaleUpdateCell(16, 2, 1000), **more)


def normal(*shape: int) -> Tensor:
    return Tensor(np.random.randn(*shape), ms.float32)


def images(height: int, width: int = 0, channels: int = 3, batch: int = 2) -> Tensor:
    return normal(batch, channels, height, width or height)


def ids(*shape: int, below: int = 8) -> Tensor:
    return Tensor(np.random.randint(below, size=shape), ms.int32)


def bits(*shape: int, dtype: Any = ms.float32) -> Tensor:
    return Tensor(np.random.randint(2, size=shape), dtype)


def ones(*shape: int, dtype: Any = ms.int32) -> Tensor:
    return Tensor(np.ones(shape), dtype)
