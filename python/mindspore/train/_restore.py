"""Which saved tensor goes to which parameter, and whether it fits."""

from collections.abc import Collection, Mapping, Sequence

from mindspore import log
from mindspore.common import dtype as mstype
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.communication._world import world
from mindspore.parallel._layouts import held_layout

_CONVERTIBLE = (mstype.float_type, mstype.int_type)


def restore(
    parameters: Sequence[Parameter], saved: Mapping[str, Tensor], strict: bool
) -> list[str]:
    """Sets all parameters that have a saved tensor or, if one does not fit, none.

    Returns the names of the others.
    """
    keys = _match([parameter.name for parameter in parameters], saved, strict)
    updates = [
        (parameter, _fitted(saved[keys[parameter.name]], parameter, strict))
        for parameter in parameters
        if parameter.name in keys
    ]
    for parameter, value in updates:
        parameter.set_data(value)
    missing = [parameter.name for parameter in parameters if parameter.name not in keys]
    if missing:
        log.warning("The checkpoint has nothing for these parameters: %s.", ", ".join(missing))
    return missing


def _match(names: Sequence[str], keys: Collection[str], strict: bool) -> dict[str, str]:
    """The key for each name that has one: the name itself, or else the name behind a prefix."""
    found = {name: name for name in names if name in keys}
    if strict:
        return found
    for name in names:
        if name not in found and (key := next((k for k in keys if k.endswith(name)), None)):
            prefix = key.removesuffix(name)
            log.warning("Parameters such as %r are loaded from the prefix %r.", name, prefix)
            found = {each: prefix + each for each in names if prefix + each in keys} | found
    return found


def _fitted(value: Tensor, parameter: Parameter, strict: bool) -> Tensor:
    """`value` with the parameter's shape and dtype. It may shed trailing extents of 1.

    A parameter that is this rank's slice takes that slice of a whole value.
    """
    if (layout := held_layout(parameter)) and value.shape == layout.shape:
        tile = layout.tile(world.rank)
        value = parameter if tile is None else value[tile]
    subject = f"load_param_into_net: the tensor for {parameter.name!r}"
    if value.shape != parameter.shape + (1,) * (value.ndim - parameter.ndim):
        raise RuntimeError(f"{subject} has shape {value.shape}; expected {parameter.shape}.")
    if value.dtype is not parameter.dtype:
        dtypes = {value.dtype, parameter.dtype}
        if strict or not any(map(dtypes.issubset, _CONVERTIBLE)):
            raise RuntimeError(f"{subject} is {value.dtype}; expected {parameter.dtype}.")
        log.warning("%s is converted from %s to %s.", subject, value.dtype, parameter.dtype)
    return value.reshape(parameter.shape).astype(parameter.dtype, copy=False)
