"""`Model`, which trains, evaluates and runs a network."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

from mindspore import context, nn
from mindspore.common.tensor import Tensor
from mindspore.communication._collectives import broadcast_parameters
from mindspore.communication._world import world
from mindspore.context import ParallelMode  # noqa: F401  Programs import it from here.
from mindspore.nn.metrics import Loss, Metric, get_metrics
from mindspore.parallel import _sharded
from mindspore.parallel._auto_parallel_context import is_partitioned
from mindspore.train import _loops, _modes, amp
from mindspore.train._checks import Check
from mindspore.train._validation import Validation
from mindspore.train.callback import Callback, RunContext, _CallbackManager, _InternalCallbackParam

_Callbacks = Callback | Sequence[Callback] | None

_WITH_EVAL_CELL_INDEXES = [0, 1, 2]


class Model:
    """A network with what it takes to train and to evaluate it.

    Without `loss_fn`, `network` returns the loss; without `optimizer` too, it is a whole training
    step. `metrics` is a set of names, or metrics by name. They get all that `eval_network` returns,
    unless `eval_indexes` gives the positions of the loss, the prediction and the label. The other
    keywords are `loss_scale_manager` and `keep_batchnorm_fp32`.
    """

    def __init__(
        self,
        network: nn.Cell,
        loss_fn: Callable[..., Any] | None = None,
        optimizer: nn.Cell | None = None,
        metrics: dict[str, Metric] | Collection[str] | None = None,
        eval_network: nn.Cell | None = None,
        eval_indexes: list[int] | None = None,
        amp_level: str = "O0",
        boost_level: str = "O0",
        **kwargs: Any,
    ) -> None:
        check = Check("Model")
        check.types(nn.Cell, network=network)
        check.types(nn.Cell, type(None), optimizer=optimizer, eval_network=eval_network)
        check.types(Callable, type(None), loss_fn=loss_fn)
        self._parallel_mode = context.get_auto_parallel_context("parallel_mode")
        self._device_number = context.get_auto_parallel_context("device_num")
        world.check_settings()

        self._network = self._predict_network = network
        self._loss_fn = loss_fn
        self._optimizer = optimizer
        self._amp_level = amp_level
        self._boost_level = kwargs.pop("acc_level", boost_level)
        kwargs.pop("boost_config_dict", None)  # It tunes boost levels that are refused.
        self._amp_options = {
            name: value
            for name, value in kwargs.items()
            if value is not None or name == "loss_scale_manager"
        }
        self._loss_scale_manager = kwargs.get("loss_scale_manager")
        self._train_network = self._build_train_network()
        self._build_eval_network(metrics, eval_network, eval_indexes)
        for cell in network, self._train_network, self._eval_network:
            if cell is not None and is_partitioned():
                cell.set_auto_parallel()

    def _build_train_network(self) -> nn.Cell:
        check, network, loss_fn = Check("Model"), self._network, self._loss_fn
        levels, options = (self._amp_level, self._boost_level), self._amp_options
        if self._optimizer is not None:
            return amp.build_train_network(network, self._optimizer, loss_fn, *levels, **options)
        if self._loss_scale_manager is not None:
            check.fail("optimizer", None, "one, for 'loss_scale_manager' to act on")
        amp._options(check, *levels, **options)
        return network if loss_fn is None else nn.WithLossCell(network, loss_fn)

    def _build_eval_network(
        self, metrics: Any, eval_network: nn.Cell | None, eval_indexes: list[int] | None
    ) -> None:
        check = Check("Model")
        self._metric_fns = get_metrics(metrics) or {}
        if self._metric_fns and eval_network is None:
            if self._loss_fn is None:
                check.fail("loss_fn", None, "it or 'eval_network', since there are metrics")
            eval_network = nn.WithEvalCell(self._network, self._loss_fn, self._amp_level != "O0")
            eval_indexes = _WITH_EVAL_CELL_INDEXES
        match eval_indexes:
            case None | [int(), int(), int()]:
                self._eval_network, self._eval_indexes = eval_network, eval_indexes
            case _:
                check.fail("eval_indexes", eval_indexes, "None, or a list of three ints")

    @property
    def train_network(self) -> nn.Cell:
        return self._train_network

    @property
    def eval_network(self) -> nn.Cell | None:
        return self._eval_network

    @property
    def predict_network(self) -> nn.Cell:
        return self._predict_network

    # Training

    def train(
        self,
        epoch: int,
        train_dataset: Any,
        callbacks: _Callbacks = None,
        dataset_sink_mode: bool = True,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """Trains from `initial_epoch` up to `epoch` epochs. A row's columns are a step's arguments.

        Sink mode, which the CPU target ignores, makes an epoch `sink_size` steps long. In graph
        mode it also calls `step_begin` and `step_end` only once an epoch.
        """
        check = Check("Model.train")
        check.at_least(0, int, initial_epoch=initial_epoch)
        check.at_least(initial_epoch + 1, int, epoch=epoch)
        check.types(int, sink_size=sink_size)
        if sink_size < 1 and sink_size != -1:
            check.fail("sink_size", sink_size, "1 or more, or -1 for the dataset's size")
        params = self._params(check, "train_dataset", train_dataset, dataset_sink_mode)
        if params.dataset_sink_mode and sink_size > 0:
            params.batch_num = sink_size
        elif params.dataset_sink_mode and params.batch_num < 0:
            check.fail("sink_size", sink_size, "1 or more, since the dataset never ends")
        if params.dataset_sink_mode and hasattr(self, "_train_dataset_sink_process"):
            raise NotImplementedError(
                f"{type(self).__name__} replaces MindSpore's private loop for sink mode, "
                "'_train_dataset_sink_process'. Calling that is not implemented in Porcini."
            )
        manager = _CallbackManager(callbacks)
        params.update(
            mode="train",
            epoch_num=epoch,
            train_network=self._train_network,
            train_dataset_element=None,
            list_callback=list(manager.callbacks),
        )
        step = functools.partial(self._train_step, sinks=params.dataset_sink_mode)
        broadcast_parameters(self._train_network)
        with _modes.training(self._train_network), manager:
            _loops.Training(step, manager, RunContext(params)).run(initial_epoch)

    def fit(
        self,
        epoch: int,
        train_dataset: Any,
        valid_dataset: Any = None,
        valid_frequency: int | list[int] = 1,
        callbacks: _Callbacks = None,
        dataset_sink_mode: bool = True,
        valid_dataset_sink_mode: bool = True,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """`train`, with an `eval` after every `valid_frequency` epochs, or after those listed."""
        listed = _CallbackManager(callbacks).callbacks
        if valid_dataset is not None:
            if not self._metric_fns:
                Check("Model.fit").fail("metrics", None, "the Model to have been given some")
            run = functools.partial(
                self.eval, valid_dataset, dataset_sink_mode=valid_dataset_sink_mode
            )
            listed = [Validation(run, valid_frequency, listed, self._eval_indexes), *listed]
        self.train(epoch, train_dataset, listed, dataset_sink_mode, sink_size, initial_epoch)

    def build(
        self,
        train_dataset: Any = None,
        valid_dataset: Any = None,
        sink_size: int = -1,
        epoch: int = 1,
        jit_config: Any = None,
    ) -> None:
        """Does nothing ahead of time: each graph is compiled at its first step."""

    def _train_step(self, batch: _loops.Batch, sinks: bool) -> Any:
        if self._loss_fn is not None:
            _require_data_and_label("Model.train", batch)
        outputs = self._train_network(*batch)
        scaler = self._loss_scale_manager
        if scaler is not None and scaler.get_drop_overflow_update() and not sinks:
            scaler.update_loss_scale(bool(outputs[1].asnumpy().all()))
        return outputs

    # Evaluating

    def eval(
        self, valid_dataset: Any, callbacks: _Callbacks = None, dataset_sink_mode: bool = True
    ) -> dict[str, Any]:
        """Each metric's figure for the dataset, by name."""
        check, network = Check("Model.eval"), self._eval_network
        if network is None or not self._metric_fns:
            check.fail("metrics", None, "the Model to have been given some")
        params = self._params(check, "valid_dataset", valid_dataset, dataset_sink_mode)
        if params.batch_num < 0:
            check.fail("valid_dataset", valid_dataset, "one that ends")
        manager, run = _CallbackManager(callbacks), RunContext(params)
        params.update(mode="eval", eval_network=network, list_callback=list(manager.callbacks))
        for metric in self._metric_fns.values():
            metric.clear()
        with _modes.inferring(network, "eval"), manager:
            _loops.evaluate(functools.partial(self._eval_step, network), manager, run)
            params.metrics = figures = {name: fn.eval() for name, fn in self._metric_fns.items()}
            manager.end(run)
        return figures

    def _eval_step(self, network: nn.Cell, batch: _loops.Batch) -> Any:
        if self._eval_indexes is _WITH_EVAL_CELL_INDEXES:
            _require_data_and_label("Model.eval", batch)
        outputs = network(*batch)
        self._update_metrics(outputs if isinstance(outputs, tuple | list) else (outputs,))
        return outputs

    def _update_metrics(self, outputs: Sequence[Any]) -> None:
        for_loss = for_others = outputs
        if (indexes := self._eval_indexes) is not None:
            if not all(-len(outputs) <= index < len(outputs) for index in indexes):
                expected = f"positions among the {len(outputs)} outputs of 'eval_network'"
                Check("Model.eval").fail("eval_indexes", indexes, expected)
            chosen = [outputs[index] for index in indexes]
            for_loss, for_others = chosen[:1], chosen[1:]
        for metric in self._metric_fns.values():
            metric.update(*(for_loss if isinstance(metric, Loss) else for_others))

    def predict(self, *predict_data: Any) -> Any:
        """What the network returns for these inputs, when it is not training."""
        for item in predict_data:
            Check("Model.predict").types(
                Tensor, int, float, str, tuple, list, dict, type(None), predict_data=item
            )
        with _modes.inferring(self._predict_network, "predict"):
            return self._predict_network(*predict_data)

    def infer_predict_layout(self, *predict_data: Any) -> dict[str, tuple[Any, ...]]:
        """The `parameter_layout_dict` under which `predict` would run."""
        with _modes.inferring(self._predict_network, "predict"):
            return _sharded.layouts_for(self._predict_network, predict_data)

    def infer_train_layout(
        self, train_dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1
    ) -> dict[str, tuple[Any, ...]]:
        """The same for `train`. It reads one batch."""
        batch = next(iter(train_dataset.create_tuple_iterator(num_epochs=1)))
        return _sharded.layouts_for(self._train_network.set_train(), batch)

    def _params(self, check: Check, name: str, dataset: Any, sinks: bool) -> _InternalCallbackParam:
        """What callbacks learn of any run, whose dataset is the argument `name`."""
        check.types(bool, dataset_sink_mode=sinks)
        if not hasattr(dataset, "create_tuple_iterator"):
            check.fail(name, dataset, "a Dataset", TypeError)
        if (size := dataset.get_dataset_size()) == 0:
            raise ValueError(f"{check.subject}: {name!r} is empty; expected a batch or more.")
        return _InternalCallbackParam(
            {name: dataset},
            network=self._network,
            loss_fn=self._loss_fn,
            optimizer=self._optimizer,
            parallel_mode=self._parallel_mode,
            device_number=self._device_number,
            dataset_sink_mode=sinks and context.get_context("device_target") != "CPU",
            batch_num=size,
            cur_epoch_num=1,
            cur_step_num=0,
        )


def _require_data_and_label(subject: str, batch: _loops.Batch) -> None:
    if len(batch) != 2:  # noqa: PLR2004
        raise ValueError(
            f"{subject}: the dataset has {len(batch)} columns; "
            "expected 2, the data and the label, since there is a 'loss_fn'."
        )
