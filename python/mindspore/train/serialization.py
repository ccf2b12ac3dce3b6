"""Checkpoints, as MindSpore's `.ckpt` files or as safetensors, and exported models."""

import importlib
import os
import reprlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mindspore import log
from mindspore._unimplemented import unimplemented_names
from mindspore.common._operators import apply
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.communication._world import world
from mindspore.nn.cell import Cell
from mindspore.parallel._auto_parallel_context import settings
from mindspore.parallel._layouts import held_layout
from mindspore.train import _formats, _slices
from mindspore.train._checks import Check
from mindspore.train._export import export, load  # noqa: F401
from mindspore.train._restore import restore

_UNIMPLEMENTED = "parse_print"
_unimplemented = unimplemented_names(__name__, _UNIMPLEMENTED)

_SUFFIXES = ".ckpt", ".safetensors"
_SAVING_THREAD = "asyn_save_ckpt"  # Programs look for a thread of this name.

_Path = str | os.PathLike[str]
_Prefixes = str | Sequence[str] | None


def save_checkpoint(
    save_obj: Cell | list[dict[str, Any]] | Mapping[str, Any],
    ckpt_file_name: _Path,
    integrated_save: bool = True,
    async_save: bool = False,
    append_dict: Mapping[str, Any] | None = None,
    enc_key: bytes | None = None,
    enc_mode: str = "AES-GCM",
    *,
    crc_check: bool = False,
) -> None:
    """Saves a cell's parameters, a list of `{"name": ..., "data": ...}`, or values by name.

    The file gets the suffix `.ckpt` unless it has that or `.safetensors`, and replaces an older one
    only when complete.
    `append_dict` adds numbers, strings or tensors. With `async_save`, a thread writes a copy of
    the present values. `crc_check` adds a checksum, which MindSpore reads from 2.3 on.
    With `integrated_save`, a cell's slices are gathered, so every rank must make the call.
    Without it, the file has this rank's slices, and nothing of other pipeline stages.
    """
    check = Check("save_checkpoint")
    check.types(Cell, list, Mapping, save_obj=save_obj)
    check.types(str, os.PathLike, ckpt_file_name=ckpt_file_name)
    check.types(bool, integrated_save=integrated_save, async_save=async_save, crc_check=crc_check)
    check.types(Mapping, type(None), append_dict=append_dict)
    check.types(str, enc_mode=enc_mode)
    check.no_key(enc_key=enc_key)
    path, suffix = _formats.destination(check.subject, ckpt_file_name, _SUFFIXES)
    if crc_check and suffix != ".ckpt":
        check.fail("crc_check", crc_check, f"False, since a {suffix} file has no checksum")
    save = _formats.of(suffix).save
    named = (
        _own_values(save_obj, integrated_save)
        if isinstance(save_obj, Cell)
        else _named_values(save_obj)
    )
    values: Iterable[Any] = _by_name(check, [*named, *(append_dict or {}).items()]).items()
    if integrated_save and isinstance(save_obj, Cell):  # Each is dropped once it is written.
        values = ((name, _slices.gathered(value)) for name, value in values)

    _finish_saving()
    if async_save:
        copies = [(name, np.array(value)) for name, value in values]
        arguments = path, copies, crc_check
        threading.Thread(target=save, args=arguments, name=_SAVING_THREAD, daemon=False).start()
    else:
        arrays = ((name, np.asarray(value)) for name, value in values)
        save(path, arrays, crc_check)


def load_checkpoint(
    ckpt_file_name: _Path,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: _Prefixes = None,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: _Prefixes = None,
    choice_func: Callable[[str], bool] | None = None,
    *,
    crc_check: bool = False,
) -> dict[str, Any]:
    """A file's parameters and strings by name. They are also loaded into `net`, if it is given.

    It keeps the names that are under `specify_prefix`, are not under `filter_prefix`, and pass
    `choice_func`. A prefix is made of whole dotted components. A checksum is always verified;
    `crc_check` warns if there is none. A missing or damaged file is a ValueError.
    """
    check = Check("load_checkpoint")
    check.types(str, os.PathLike, ckpt_file_name=ckpt_file_name)
    check.types(Cell, type(None), net=net)
    check.types(bool, strict_load=strict_load, crc_check=crc_check)
    check.types(str, dec_mode=dec_mode)
    check.types(Callable, type(None), choice_func=choice_func)
    check.no_key(dec_key=dec_key)
    dropped = check.prefixes("filter_prefix", filter_prefix)
    kept = check.prefixes("specify_prefix", specify_prefix)

    def is_wanted(name: str) -> bool:
        dotted = f"{name}."
        is_chosen = dotted.startswith(kept or "") and not dotted.startswith(dropped)
        return is_chosen and (choice_func is None or choice_func(name))

    _finish_saving()
    values = _formats.load(check.subject, Path(ckpt_file_name), _SUFFIXES, is_wanted, crc_check)
    if net is not None:
        load_param_into_net(net, values, strict_load)
    return values


def load_param_into_net(
    net: Cell, parameter_dict: Mapping[str, Any], strict_load: bool = False
) -> list[str]:
    """Sets the parameters of `net` by name, and returns the names for which there was nothing.

    Unless `strict_load`, a name may stand behind a prefix, and one float or signed integer dtype
    converts to another. Any other mismatch is a RuntimeError, and leaves `net` as it was.
    """
    check = Check("load_param_into_net")
    check.types(Cell, net=net)
    check.types(Mapping, parameter_dict=parameter_dict)
    check.types(bool, strict_load=strict_load)
    check.items(parameter_dict.items(), Tensor, str)
    tensors = {name: value for name, value in parameter_dict.items() if isinstance(value, Tensor)}
    return restore(list(net.get_parameters()), tensors, strict_load)


def build_searched_strategy(strategy_filename: _Path) -> dict[str, Any]:
    """By name, each parameter's layout in a file that `strategy_ckpt_save_file` asked for."""
    from mindspore.train import _strategy_file  # noqa: PLC0415

    Check("build_searched_strategy").types(str, os.PathLike, strategy_filename=strategy_filename)
    try:
        return _strategy_file.load(Path(strategy_filename))
    except (OSError, ValueError) as error:
        raise ValueError(f"build_searched_strategy: {strategy_filename}: {error}") from error


def restore_group_info_list(group_info_file_name: _Path) -> list[int]:
    """The ranks with the same slices as the one that wrote this `group_ckpt_save_file`."""
    from mindspore.train import _strategy_file  # noqa: PLC0415

    check = Check("restore_group_info_list")
    check.types(str, os.PathLike, group_info_file_name=group_info_file_name)
    try:
        return _strategy_file.load_twins(Path(group_info_file_name))
    except (OSError, ValueError) as error:
        raise ValueError(f"{check.subject}: {group_info_file_name}: {error}") from error


def merge_sliced_parameter(
    sliced_parameters: list[Parameter], strategy: dict[str, Any] | None = None
) -> Parameter:
    """The whole parameter, from every rank's slice in order. With no `strategy` they are rows."""
    check = Check("merge_sliced_parameter")
    check.types(list, sliced_parameters=sliced_parameters)
    check.types(dict, type(None), strategy=strategy)
    check.items(
        ((f"sliced_parameters[{i}]", x) for i, x in enumerate(sliced_parameters)), Parameter
    )
    if len(kinds := {(x.name, x.dtype, x.shape[1:]) for x in sliced_parameters}) != 1:
        raise ValueError(
            f"{check.subject}: the names, dtypes and rows are {[*kinds]}; expected one kind."
        )
    first = sliced_parameters[0]
    if not strategy:
        whole = apply("Concat", sliced_parameters)
    elif first.name in strategy:
        whole = _slices.merged(sliced_parameters, strategy[first.name])
    else:
        raise KeyError(f"{check.subject}: 'strategy' has nothing for {first.name!r}.")
    return Parameter(whole, first.name, first.requires_grad, first.layerwise_parallel)


def load_distributed_checkpoint(
    network: Cell,
    checkpoint_filenames: Sequence[_Path],
    predict_strategy: dict[str, Any] | None = None,
    train_strategy_filename: _Path | None = None,
    strict_load: bool = False,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
) -> None:
    """Loads the files that all the ranks of a job saved, in order, into a net on any ranks.

    The job's strategy file is by default `strategy_ckpt_load_file`. Each parameter knows how it is
    cut now, so `predict_strategy` is not needed.
    """
    check = Check("load_distributed_checkpoint")
    check.types(Cell, network=network)
    check.types(list, tuple, checkpoint_filenames=checkpoint_filenames)
    check.types(dict, type(None), predict_strategy=predict_strategy)
    strategy_file = train_strategy_filename or settings.get("strategy_ckpt_load_file")
    if not (strategy_file and checkpoint_filenames):
        raise ValueError(f"{check.subject}: expected a checkpoint or more, and a strategy file.")
    strategy = build_searched_strategy(strategy_file)
    files = (load_checkpoint(x, dec_key=dec_key, dec_mode=dec_mode) for x in checkpoint_filenames)
    values = _slices.recut(files, strategy, list(network.get_parameters()))
    load_param_into_net(network, values, strict_load)


def _own_values(cell: Cell, integrates: bool) -> Iterator[tuple[str, Tensor]]:
    for parameter in cell.get_parameters():
        layout = held_layout(parameter)
        if layout is None or integrates or layout.tile(world.rank) is not None:
            yield parameter.name, parameter


def _named_values(save_obj: list[Any] | Mapping[str, Any]) -> Iterator[tuple[Any, Any]]:
    if isinstance(save_obj, Mapping):
        yield from save_obj.items()
    else:
        for index, item in enumerate(save_obj):
            if not (isinstance(item, Mapping) and {"name", "data"} <= item.keys()):
                raise TypeError(
                    f"save_checkpoint: 'save_obj[{index}]' is {reprlib.repr(item)}; "
                    "expected a dict with 'name' and 'data'."
                )
            yield item["name"], item["data"]


def _by_name(check: Check, items: Sequence[tuple[Any, Any]]) -> dict[str, Tensor | str]:
    check.items(items, Tensor, np.number, np.bool_, int, float, str)
    values: dict[str, Tensor | str] = {}
    for name, value in items:
        if values.get(name, value) is not value:
            log.warning("save_checkpoint: two values are named %r; the last is saved.", name)
        values[name] = value if isinstance(value, Tensor | str) else Tensor(value)
    return values


def _finish_saving() -> None:
    """Waits for asynchronous saves, so that files change in the order of the calls."""
    for thread in threading.enumerate():
        if thread.name == _SAVING_THREAD and thread.is_alive():
            thread.join()


def _update_param(param: Parameter, new_param: Tensor, strict_load: bool = False) -> None:
    """Loads one parameter. Programs import this private name."""
    restore([param], {param.name: new_param}, strict_load)


def __getattr__(name: str) -> Any:
    """The loader's parts are imported at their first use, since protobuf is slow to import."""
    if not name.startswith("__"):
        parts = importlib.import_module("mindspore.train._loader_parts")
        if name in parts.__all__:
            return getattr(parts, name)
    return _unimplemented(name)
