"""The base of the optimizers."""

from collections.abc import Callable, Sequence
from typing import Any

from mindspore import context, ops
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check
from mindspore.nn.cell import Cell
from mindspore.nn.layer.container import CellList
from mindspore.nn.optim import _rates
from mindspore.nn.optim._groups import Groups, read_groups

Tensors = Sequence[Tensor]

# Only a gradient whose second dimension is a multiple of this is centralized, as in MindSpore.
_CENTRALIZED_MULTIPLE = 16


class Optimizer(Cell):
    """A cell that takes a gradient for each of its `parameters`, in order, and updates them.

    `parameters` is a list of Parameters, or of dicts with the key `params` and any of `lr`,
    `weight_decay` and `grad_centralization`. A dict with `order_params` alone gives their order.
    A learning rate is a number, a sequence with one for each step, or a cell that maps the step to
    one; a weight decay is a number or such a cell. Gradients are divided by `loss_scale`.
    """

    def __init__(
        self, learning_rate: Any, parameters: Any, weight_decay: Any = 0.0, loss_scale: float = 1.0
    ) -> None:
        super().__init__(auto_prefix=False)
        check = Check(self.cls_name)
        groups = read_groups(check, parameters)
        self.is_group = groups.are_given
        self.is_group_params_ordered = groups.are_ordered
        self.param_length = len(groups.parameters)
        self.global_step = Parameter(Tensor([0], mstype.int32), "global_step")

        self.loss_scale = check.positive("loss_scale", loss_scale)
        self.need_scale = self.loss_scale != 1
        self.reciprocal_scale = Tensor(1 / self.loss_scale, mstype.float32)
        self._init_learning_rate(check, groups, learning_rate)
        self._init_weight_decay(check, groups, weight_decay)
        self.grad_centralization_flags = tuple(
            check.flag("grad_centralization", groups.settings[i].get("grad_centralization", False))
            for i in groups.positions
        )

        # What MindSpore gives subclasses to build their `construct` from.
        self.map_, self.map_reverse = ops.Map(), ops.Map(reverse=True)
        self.hyper_map, self.hyper_map_reverse = ops.HyperMap(), ops.HyperMap(reverse=True)
        self.assignadd = ops.AssignAdd()
        self.global_step_increase_tensor = Tensor(1, mstype.int32)
        self.optim_filter = (True,) * self.param_length
        self.ps_parameters = self.cache_enable = (False,) * self.param_length
        self.use_parallel = False
        self.target = context.get_context("device_target")

        self.parameters = ParameterTuple(groups.parameters)

    def _init_learning_rate(self, check: Check, groups: Groups, given: Any) -> None:
        default = _rates.read_learning_rate(check, given, "learning_rate")
        own = {
            position: _rates.read_learning_rate(
                check, group["lr"], f"learning_rate_group_{position}"
            )
            for position, group in groups.settings.items()
            if "lr" in group
        }
        _rates.check_equal_lengths(check, [default, *own.values()])
        self.is_group_lr = bool(own)
        self.dynamic_lr = any(isinstance(rate, Cell) for rate in [default, *own.values()])

        rates: list[Any] = [own.get(position, default) for position in groups.positions]
        self.learning_rate: Any
        if not self.is_group_lr:
            self.learning_rate = default
        elif self.dynamic_lr:
            cells = {id(x): x if isinstance(x, Cell) else _rates.StoredRate(x) for x in rates}
            self.learning_rate = CellList([cells[id(x)] for x in rates], auto_prefix=False)
        else:
            self.learning_rate = ParameterTuple(rates)

    def _init_weight_decay(self, check: Check, groups: Groups, given: Any) -> None:
        default = _rates.read_weight_decay(check, given, self.loss_scale)
        own = {
            position: _rates.read_weight_decay(check, group["weight_decay"], self.loss_scale)
            for position, group in groups.settings.items()
            if "weight_decay" in group
        }
        decays = tuple(own.get(position, default) for position in groups.positions)
        are_set = tuple(isinstance(decay, Cell) or float(decay) > 0 for decay in decays)
        self.dynamic_weight_decay = any(isinstance(decay, Cell) for decay in decays)
        self.exec_weight_decay = any(are_set)
        self.weight_decay = decays if self.is_group else default
        self.decay_flags = are_set if self.is_group else tuple(map(_decays, groups.parameters))

    # The settings of this step

    def get_lr(self) -> Any:
        """This step's learning rate, or with `is_group_lr` one for each parameter.

        It also adds 1 to `global_step`, so an optimizer calls it once a step.
        """
        current = self._current_lr()
        self.assignadd(self.global_step, self.global_step_increase_tensor)
        return current

    def _current_lr(self) -> Any:
        rates = tuple(self.learning_rate) if self.is_group_lr else self.learning_rate
        return _rates.value_at(self.global_step, rates)

    def get_weight_decay(self) -> Any:
        """This step's weight decay times `loss_scale`, or with groups one for each parameter."""
        return _rates.value_at(self.global_step, self.weight_decay)

    def get_lr_parameter(self, param: Parameter | list[Parameter]) -> Any:
        """The Parameter or schedule that holds the learning rate of `param`, or a list of them."""
        if isinstance(param, list):
            return [self.get_lr_parameter(each) for each in param]
        check = Check(f"{self.cls_name}.get_lr_parameter")
        check.instance("param", param, Parameter)
        index = next((i for i, each in enumerate(self.parameters) if each is param), None)
        if index is None:
            raise ValueError(check.message("param", param.name, "one of those it optimizes"))
        rate = self.learning_rate[index] if self.is_group_lr else self.learning_rate
        return rate.learning_rate if isinstance(rate, _rates.StoredRate) else rate

    # From gradients to gradients

    def decay_weight(self, gradients: Tensors) -> Tensors:
        """Adds the weight decay times the parameter, where `decay_flags` says so."""
        if not self.exec_weight_decay:
            return gradients
        decays = self._for_each(self.get_weight_decay())
        rows = zip(self._checked(gradients), self.parameters, decays, self.decay_flags, strict=True)
        return tuple(
            gradient + (decay * weight).astype(gradient.dtype, copy=False) if flag else gradient
            for gradient, weight, decay, flag in rows
        )

    def gradients_centralization(self, gradients: Tensors) -> Tensors:
        """Subtracts the mean of each row, in the groups that ask for it."""
        rows = zip(self._checked(gradients), self.grad_centralization_flags, strict=True)
        return tuple(_centralized(gradient) if flag else gradient for gradient, flag in rows)

    def scale_grad(self, gradients: Tensors) -> Tensors:
        """Divides them by `loss_scale`."""
        if not self.need_scale:
            return gradients
        return tuple((x * self.reciprocal_scale).astype(x.dtype, copy=False) for x in gradients)

    # What the library's optimizers are made of

    def _regularized(self, gradients: Tensors) -> Tensors:
        return self.scale_grad(self.gradients_centralization(self.decay_weight(gradients)))

    def _update_each(
        self, update: Callable[..., None], gradients: Tensors, *state: Sequence[Any]
    ) -> bool:
        """Takes one step, by `update(rate, gradient, weight, *state)` for each parameter."""
        rates = self._for_each(self.get_lr())
        for row in zip(rates, gradients, self.parameters, *state, strict=True):
            update(*row)
        return True

    def _apply_rule(
        self,
        rule: Callable[..., Tensors],
        inputs: Sequence[Sequence[Any]],
        state: Sequence[Tensors],
    ) -> bool:
        """Takes one step that no operator knows.

        `inputs` and `state` hold sequences with an item for each parameter.
        `rule(rate, *inputs, weight, *state)` gets one parameter's items, with half precision
        widened, and returns the new `(weight, *state)`.
        """
        rates = self._for_each(self.get_lr())
        for i, variables in enumerate(zip(self.parameters, *state, strict=True)):
            arguments = [rates[i], *(column[i] for column in inputs), *variables]
            for variable, value in zip(variables, rule(*map(_widened, arguments)), strict=True):
                ops.assign(variable, value.astype(variable.dtype, copy=False))
        return True

    def _step_count(self) -> Tensor:
        """Within a rule, the number of this step, from 1."""
        return self.global_step.reshape(()).astype(mstype.float32)

    def _for_each(self, setting: Any) -> Tensors:
        """A scalar for each parameter, from what `get_lr` or `get_weight_decay` returned."""
        if isinstance(setting, tuple):
            return tuple(map(_scalar, setting))
        return (_scalar(setting),) * self.param_length

    def _checked(self, gradients: Any) -> Tensors:
        expected = f"expected a tuple of {self.param_length}, one for each parameter"
        if not isinstance(gradients, tuple | list):
            raise TypeError(
                f"{self.cls_name}: 'gradients' is a {type(gradients).__name__}; {expected}."
            )
        if len(gradients) != self.param_length:
            raise ValueError(f"{self.cls_name}: got {len(gradients)} gradients; {expected}.")
        for gradient, parameter in zip(gradients, self.parameters, strict=True):
            subject = f"{self.cls_name}: the gradient of {parameter.name!r}"
            if not isinstance(gradient, Tensor):
                raise TypeError(f"{subject} is a {type(gradient).__name__}; expected a Tensor.")
            if gradient.shape != parameter.shape:
                raise ValueError(
                    f"{subject} has shape {gradient.shape}; expected {parameter.shape}."
                )
        return gradients


def opt_init_args_register(fn: Callable[..., None]) -> Callable[..., None]:
    """Leaves `__init__` as it is. MindSpore notes the arguments, for boosting to make a copy."""
    return fn


def _decays(parameter: Parameter) -> bool:
    """Without groups, the scales and shifts of normalisation layers are known by their names."""
    return "beta" not in parameter.name and "gamma" not in parameter.name


def _centralized(gradient: Tensor) -> Tensor:
    if gradient.ndim <= 1 or gradient.shape[1] % _CENTRALIZED_MULTIPLE:
        return gradient
    return gradient - gradient.mean(tuple(range(1, gradient.ndim)), keep_dims=True)


def _scalar(value: Tensor | float) -> Tensor:
    if not isinstance(value, Tensor):
        return Tensor(value, mstype.float32)
    return value.reshape(()) if value.ndim else value


def _widened(value: Any) -> Any:
    is_half = isinstance(value, Tensor) and value.itemsize < mstype.float32.numpy.itemsize
    return value.astype(mstype.float32) if is_half else value
