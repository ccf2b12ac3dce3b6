"""Cells that join a network to its loss and its optimizer."""

from collections.abc import Callable
from typing import Any

from mindspore import ops
from mindspore.common import dtype as mstype
from mindspore.common._precision import mixed_precision_cast
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import broadcast_parameters
from mindspore.communication._world import world
from mindspore.context import ParallelMode, get_auto_parallel_context
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.nn.wrap.grad_reducer import DistributedGradReducer


class GetNextSingleOp(Cell):
    """Gives the next batch of a dataset's `device_que`."""

    def __init__(self, dataset_types: Any, dataset_shapes: Any, queue_name: str) -> None:
        super().__init__()
        self.get_next = ops.GetNext(dataset_types, dataset_shapes, len(dataset_types), queue_name)

    def construct(self) -> Any:
        return self.get_next()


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
            outputs, label = mixed_precision_cast(mstype.float32, (outputs, label))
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
        self.weights = optimizer.parameters
        self.grad_reducer: _Function = _unchanged
        if self.reducer_flag and (self.degree > 1 or world.link):
            self.grad_reducer = DistributedGradReducer(self.weights, self.mean, self.degree)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        broadcast_parameters(self)
        return super().__call__(*args, **kwargs)

    def construct(self, *inputs: Any) -> Any:
        loss = self.network(*inputs)
        gradients = self.grad(self.network, self.weights)(*inputs, self.sens)
        self.optimizer(self.grad_reducer(gradients))
        return loss


class WithGradCell(Cell):
    """Returns the gradients of the network's trainable parameters, and puts it in training mode."""

    def __init__(self, network: Cell, loss_fn: _Function | None = None, sens: Any = None) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.loss_fn, self.sens = network, loss_fn, sens
        self.weights = ParameterTuple(network.trainable_params())
        self.grad = ops.GradOperation(get_by_list=True, sens_param=sens is not None)
        self.network_with_loss = network if loss_fn is None else WithLossCell(network, loss_fn)
        self.network_with_loss.set_train()

    def construct(self, *inputs: Any) -> Any:
        seed = () if self.sens is None else (self.sens,)
        return self.grad(self.network_with_loss, self.weights)(*inputs, *seed)


class ForwardValueAndGrad(Cell):
    """Returns the network's result, and its gradients as `GradOperation` gives them."""

    def __init__(
        self,
        network: _Function,
        weights: ParameterTuple | None = None,
        get_all: bool = False,
        get_by_list: bool = False,
        sens_param: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        check = Check(self.cls_name)
        if not callable(network):
            raise TypeError(check.message("network", network, "a Cell or a function"))
        self.network = network.set_grad() if isinstance(network, Cell) else network
        self.get_all = check.flag("get_all", get_all)
        self.get_by_list = check.flag("get_by_list", get_by_list)
        self.weights = check.instance("weights", weights, ParameterTuple) if get_by_list else None
        self.sens_param = sens_param
        self.grad = ops.GradOperation(get_all, get_by_list, sens_param)

    def construct(self, *inputs: Any) -> tuple[Any, Any]:
        result = self.network(*(inputs[:-1] if self.sens_param else inputs))
        return result, self.grad(self.network, self.weights)(*inputs)


class ParameterUpdate(Cell):
    """Assigns its input to `param`, and returns it."""

    def __init__(self, param: Parameter) -> None:
        super().__init__(auto_prefix=False)
        self._param = Check(self.cls_name).instance("param", param, Parameter)

    def construct(self, x: Tensor) -> Tensor:
        ops.assign(self._param, x)
        return x


class _VirtualDatasetCell(Cell):
    """Calls `backbone`. MindSpore marks a partitioned network's inputs with it."""

    def __init__(self, backbone: _Function) -> None:
        super().__init__(auto_prefix=False)
        self._backbone = backbone

    def construct(self, *inputs: Any) -> Any:
        return self._backbone(*inputs)


VirtualDatasetCellTriple = _VirtualDatasetCell


class PipelineCell(Cell):
    """Cuts each input's batch into `micro_size` equal parts, and sums the network's results."""

    def __init__(self, network: _Function, micro_size: int) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        self.micro_size = Check(self.cls_name).count("micro_size", micro_size)
        self.split = ops.Split(0, micro_size)

    def construct(self, *inputs: Tensor) -> Any:
        parts = zip(*map(self.split, inputs), strict=True)
        return ops.addn([self.network(*part) for part in parts])


class MicroBatchInterleaved(PipelineCell):
    """A `PipelineCell` of `interleave_num` parts."""

    def __init__(self, network: _Function, interleave_num: int = 2) -> None:
        super().__init__(network, interleave_num)


def _unchanged(gradients: Any) -> Any:
    return gradients
