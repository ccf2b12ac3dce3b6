"""A training step, put together from a network, a loss, an optimizer and a precision."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mindspore import context, nn
from mindspore.common import dtype as mstype
from mindspore.common._precision import Precision, mixed_precision_cast
from mindspore.train._checks import Check
from mindspore.train.loss_scale_manager import (
    DynamicLossScaleManager,
    FixedLossScaleManager,
    LossScaleManager,
)

__all__ = [
    "DynamicLossScaleManager",
    "FixedLossScaleManager",
    "LossScaleManager",
    "build_train_network",
]


class _Options(NamedTuple):
    cast_model_type: Any
    keep_batchnorm_fp32: bool
    loss_scale_manager: LossScaleManager | None


class _WithFloat32Loss(nn.WithLossCell):
    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(*mixed_precision_cast(mstype.float32, (self._backbone(data), label)))


def build_train_network(
    network: nn.Cell,
    optimizer: nn.Cell,
    loss_fn: Callable[..., Any] | None = None,
    level: str = "O0",
    boost_level: str = "O0",
    **kwargs: Any,
) -> nn.Cell:
    """A cell that takes one step for each call. Without `loss_fn`, `network` returns the loss.

    At the level "O3" the network computes in float16. "O2" also reads batch normalisation's
    parameters in float32, and scales the loss dynamically. The keywords `cast_model_type`,
    `keep_batchnorm_fp32` and `loss_scale_manager` override those three choices.
    """
    check = Check("build_train_network")
    check.types(nn.Cell, network=network, optimizer=optimizer)
    check.types(Callable, type(None), loss_fn=loss_fn)
    dtype, keeps_batch_norm, manager = _options(check, level, boost_level, **kwargs)

    is_mixed = dtype != mstype.float32
    if is_mixed:
        network.to_float(dtype)
        for _, cell in network.cells_and_names():
            if keeps_batch_norm and isinstance(cell, nn.BatchNorm1d | nn.BatchNorm2d):
                # The operator widens its input itself, so that needs no pass of its own.
                cell._precision = Precision(inputs=dtype, state=mstype.float32)
    if loss_fn is not None:
        network = (_WithFloat32Loss if is_mixed else nn.WithLossCell)(network, loss_fn)
    if manager is None:
        return nn.TrainOneStepCell(network, optimizer).set_train()
    if (update_cell := manager.get_update_cell()) is None:
        return nn.TrainOneStepCell(network, optimizer, manager.get_loss_scale()).set_train()
    return nn.TrainOneStepWithLossScaleCell(network, optimizer, update_cell).set_train()


def _options(check: Check, level: str, boost_level: str, /, **given: Any) -> _Options:
    check.one_of(("O0", "O2", "O3", "auto"), level=level)
    check.one_of(("O0", "O1", "O2"), boost_level=boost_level)
    check.unimplemented("boost_level", boost_level, "boosting", "O0")
    for name in given.keys() - _Options._fields:
        check.fail(name, given[name], "no such keyword")
    if level == "auto":
        level = "O3" if context.get_context("device_target") == "Ascend" else "O2"

    options = _Options(
        mstype.float32 if level == "O0" else mstype.float16,
        level == "O2",
        DynamicLossScaleManager() if level == "O2" else None,
    )._replace(**given)
    check.types(bool, keep_batchnorm_fp32=options.keep_batchnorm_fp32)
    check.types(LossScaleManager, type(None), loss_scale_manager=options.loss_scale_manager)
    if options.cast_model_type not in (mstype.float16, mstype.bfloat16, mstype.float32):
        expected = "float16, bfloat16 or float32"
        check.fail("cast_model_type", options.cast_model_type, expected, TypeError)
    return options
