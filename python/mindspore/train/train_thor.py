"""Training with `nn.thor`, which measures curvature only now and then."""

from typing import Any

from mindspore import nn
from mindspore._unimplemented import also_as_submodules, unimplemented_names
from mindspore.nn.optim import _curvature
from mindspore.train import _loops
from mindspore.train._checks import Check
from mindspore.train.model import Model

__all__ = ["ConvertModelUtils", "ConvertNetUtils"]

# It drives the loops that MindSpore runs on an Ascend chip.
__getattr__ = unimplemented_names(__name__, "DatasetHelper")
also_as_submodules(__name__, "convert_utils dataset_helper model_thor")


class ModelThor(Model):
    """It has two graphs: one step in the optimizer's `frequency` takes the slower."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        optimizer: Any = getattr(self._train_network, "optimizer", None)
        Check("ModelThor").types(nn.thor, optimizer=optimizer)
        self._frequency = optimizer.get_frequency()
        self._steps = 0

    def _train_step(self, batch: _loops.Batch, sinks: bool) -> Any:
        since = self._steps % self._frequency
        if since <= 1:
            self._train_network.add_flags_recursive(thor=since == 0)
        self._train_network.phase = "train1" if since else "train0"
        outputs = super()._train_step(batch, sinks)
        self._steps += 1
        return outputs


class ConvertNetUtils:
    def convert_to_thor_net(self, net: nn.Cell) -> None:
        """Has its layers measure their curvature. `nn.thor` does this itself."""
        _curvature.watch(net)


class ConvertModelUtils:
    @staticmethod
    def convert_to_thor_model(
        model: Model,
        network: nn.Cell,
        loss_fn: Any = None,
        optimizer: nn.Cell | None = None,
        metrics: Any = None,
        amp_level: str = "O0",
        loss_scale_manager: Any = None,
        keep_batchnorm_fp32: bool = False,
    ) -> Model:
        """A model made of the other arguments if the optimizer is `nn.thor`, and else `model`."""
        if not isinstance(optimizer, nn.thor):
            return model
        if isinstance(network, nn.TrainOneStepCell):
            return ModelThor(network)
        scaling = {"loss_scale_manager": loss_scale_manager}
        precision = {"amp_level": amp_level, "keep_batchnorm_fp32": keep_batchnorm_fp32}
        return ModelThor(network, loss_fn, optimizer, metrics, **scaling, **precision)
