"""Cells that join a network to its loss and its optimizer."""

from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common import _autodiff
from mindspore.common import dtype as mstype
from mindspore.common.tensor import Tensor
from mindspore.context import ParallelMode, get_auto_parallel_context
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell

_Function = Callable[..., Any]


class WithLossCell(Cell):
    """Returns `loss_fn(backbone(data), label)`."""

    def __init__(self, backbone: _Function, loss_fn: _Function) -> None:
        super().__init__(auto_prefix=False)
        self._backbone = backbone
        self._loss_fn = loss_fn

    @property
    def backbone_network(self) -> _Function:
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class WithEvalCell(Cell):
    """Returns `(loss, outputs, label)`. With `add_cast_fp32`, the loss is given float32."""

    def __init__(self, network: _Function, loss_fn: _Function, add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network = network
        self._loss_fn = loss_fn
        self.add_cast_fp32 = Check(self.cls_name).flag("add_cast_fp32", add_cast_fp32)

    def construct(self, data: Any, label: Any) -> tuple[Any, Any, Any]:
        outputs = self._network(data)
        if self.add_cast_fp32:
            outputs, label = _autodiff.map_tensors(_float32_if_float, (outputs, label))
        return self._loss_fn(outputs, label), outputs, label


class TrainOneStepCell(Cell):
    """Updates the optimizer's parameters once, and returns the loss from before that.

    `network` returns the loss. Its gradient is `sens`, which nothing here divides out again.
    """

    def __init__(self, network: Cell, optimizer: Cell, sens: Any = 1.0) -> None:
        super().__init__(auto_prefix=False)
        check = Check(self.cls_name)
        self.network = check.instance("network", network, Cell).set_grad()
        if not hasattr(optimizer, "parameters"):
            raise TypeError(check.message("optimizer", optimizer, "an Optimizer"))
        self.optimizer = optimizer
        self.grad = ops.GradOperation(get_by_list=True, sens_param=True)
        self.sens = sens

        self.parallel_mode = get_auto_parallel_context("parallel_mode")
        self.reducer_flag = self.parallel_mode in (
            ParallelMode.DATA_PARALLEL,
            ParallelMode.HYBRID_PARALLEL,
        )
        self.mean = get_auto_parallel_context("gradients_mean")
        self.degree = get_auto_parallel_context("device_num")
        if self.reducer_flag and self.degree > 1:
            raise NotImplementedError(
                f"{self.cls_name}: {self.parallel_mode!r} on {self.degree} devices sums gradients "
                "across real ranks, which is not implemented; expected one device."
            )
        self.grad_reducer: _Function = _unchanged
        self.weights = optimizer.parameters

    def construct(self, *inputs: Any) -> Any:
        loss = self.network(*inputs)
        gradients = self.grad(self.network, self.weights)(*inputs, self.sens)
        self.optimizer(self.grad_reducer(gradients))
        return loss


def _float32_if_float(x: Tensor) -> Tensor:
    return x.astype(mstype.float32, copy=False) if x.dtype in mstype.float_type else x


def _unchanged(gradients: Any) -> Any:
    return gradients
