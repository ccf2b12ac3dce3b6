"""Reads an optimizer's parameters, which come as one list or in groups with their own settings."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn._hyperparameters import Check

_ORDER = "order_params"
_KEYS = ("params", "lr", "weight_decay", "grad_centralization", _ORDER)


class Groups(NamedTuple):
    """A plain list of parameters counts as one group that sets nothing."""

    # Each group's dict, by its position among those given.
    settings: dict[int, dict[str, Any]]
    # The position of each parameter's group, in the order in which gradients come.
    positions: list[int]
    parameters: list[Parameter]
    are_given: bool
    are_ordered: bool


def read_groups(check: Check, given: Any) -> Groups:
    items = _listed(check, "params", given)
    are_given = all(isinstance(item, dict) for item in items)
    settings, order = {}, None
    for position, group in enumerate(items if are_given else [{"params": items}]):
        _check_keys(check, group)
        if _ORDER in group:
            order = _parameters(check, _ORDER, group[_ORDER])
        else:
            settings[position] = group

    parameters, position_by_id = [], {}
    for position, group in settings.items():
        for parameter in _parameters(check, "params", group["params"]):
            if id(parameter) in position_by_id:
                raise RuntimeError(
                    f"{check.subject}: the parameter {parameter.name!r} is given twice; "
                    "expected each once."
                )
            position_by_id[id(parameter)] = position
            parameters.append(parameter)

    if order is not None:
        if sorted(map(id, order)) != sorted(position_by_id):
            expected = f"each of the groups' {len(parameters)} parameters once"
            raise ValueError(check.message(_ORDER, [each.name for each in order], expected))
        parameters = order
    positions = [position_by_id[id(each)] for each in parameters]
    return Groups(settings, positions, parameters, are_given, order is not None)


def _check_keys(check: Check, group: dict[str, Any]) -> None:
    given = f"{check.subject}: a group has the keys {list(group)}"
    if not set(group) <= set(_KEYS):
        raise KeyError(f"{given}; expected only those in {_KEYS}.")
    if _ORDER in group and len(group) > 1:
        raise ValueError(f"{given}; expected {_ORDER!r} alone.")
    if _ORDER not in group and "params" not in group:
        raise KeyError(f"{given}; expected 'params' among them.")


def _listed(check: Check, name: str, given: Any) -> list[Any]:
    if isinstance(given, Tensor) or not isinstance(given, Iterable | None):
        raise TypeError(check.message(name, given, "a list of Parameters"))
    items = [] if given is None else list(given)
    if not items:
        raise ValueError(check.message(name, given, "one Parameter or more"))
    return items


def _parameters(check: Check, name: str, given: Any) -> list[Parameter]:
    items = _listed(check, name, given)
    return [check.instance(f"{name}[{i}]", item, Parameter) for i, item in enumerate(items)]
