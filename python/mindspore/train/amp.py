"""A training step, put together from a network, a loss, an optimizer and a precision."""

from collections.abc import Callable
from typing import Any

from mindspore import nn
from mindspore.common import dtype as mstype
from mindspore.train._checks import Check
from mindspore.train.loss_scale_manager import LossScaleManager


def build_train_network(
    network: nn.Cell,
    optimizer: nn.Cell,
    loss_fn: Callable[..., Any] | None = None,
    level: str = "O0",
    boost_level: str = "O0",
    **kwargs: Any,
) -> nn.Cell:
    """A cell that takes one step for each call. Without `loss_fn`, `network` returns the loss.

    The keywords are `loss_scale_manager`, `cast_model_type` and `keep_batchnorm_fp32`.
    """
    check = Check("build_train_network")
    check.types(nn.Cell, network=network, optimizer=optimizer)
    check.types(Callable, type(None), loss_fn=loss_fn)
    manager = kwargs.pop("loss_scale_manager", None)
    check.types(LossScaleManager, type(None), loss_scale_manager=manager)
    _check_precision(check, level, boost_level, **kwargs)

    if loss_fn is not None:
        network = nn.WithLossCell(network, loss_fn)
    if manager is None:
        return nn.TrainOneStepCell(network, optimizer).set_train()
    if (update_cell := manager.get_update_cell()) is None:
        return nn.TrainOneStepCell(network, optimizer, manager.get_loss_scale()).set_train()
    return nn.TrainOneStepWithLossScaleCell(network, optimizer, update_cell).set_train()


def _check_precision(
    check: Check,
    level: str,
    boost_level: str,
    /,
    cast_model_type: Any = mstype.float32,
    keep_batchnorm_fp32: bool = False,
    **unknown: Any,
) -> None:
    """Only float32 is implemented, in which `keep_batchnorm_fp32` changes nothing."""
    for name, value in unknown.items():
        check.fail(name, value, "no such keyword")
    check.one_of(("O0", "O2", "O3", "auto"), level=level)
    check.one_of(("O0", "O1", "O2"), boost_level=boost_level)
    check.types(bool, keep_batchnorm_fp32=keep_batchnorm_fp32)
    if cast_model_type not in (mstype.float16, mstype.float32):
        check.fail("cast_model_type", cast_model_type, "float16 or float32", TypeError)
    check.unimplemented("level", level, "mixed precision", "O0")
    check.unimplemented("cast_model_type", cast_model_type, "mixed precision", mstype.float32)
    check.unimplemented("boost_level", boost_level, "boosting", "O0")
