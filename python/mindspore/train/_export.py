"""A network to a file that runs without its source, and back."""

import contextlib
import importlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mindspore.common._func_graph import CONSTANTS, FuncGraph
from mindspore.common.sparse_tensor import Sparse
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.train import _formats, _safetensors_file
from mindspore.train._checks import Check
from porcini import _core

_MINDIR = ".mindir"
_NESTS = tuple, list, dict


def export(
    net: Callable[..., Any],
    *inputs: Any,
    file_name: str | os.PathLike[str],
    file_format: str = "AIR",
    quant_mode: str = "NONQUANT",
    enc_key: bytes | None = None,
    **kwargs: Any,
) -> None:
    """Writes a cell or a function as "ONNX" or "MINDIR", for tensors like those in `inputs`.

    The file gets the format's suffix if it lacks it. ONNX gets the network as it infers, and MINDIR
    as it is. Only Porcini reads the MINDIR files that it writes. The other keywords tune
    MindSpore's quantisation and ciphers, and have no effect.
    """
    check = Check("export")
    check.types(Callable, net=net)
    check.types(str, os.PathLike, file_name=file_name)
    check.one_of(("ONNX", "MINDIR", "AIR", "GEIR"), file_format=file_format)
    if file_format in ("AIR", "GEIR"):
        expected = "'ONNX' or 'MINDIR', since Ascend's format is not implemented"
        check.fail("file_format", file_format, expected, NotImplementedError)
    if quant_mode == "QUANT":
        check.unimplemented("quant_mode", quant_mode, "quantising", "NONQUANT")
    check.no_key(enc_key=enc_key)
    check.items((("an input", x) for x in _leaves(inputs)), Tensor, Sparse, *CONSTANTS)
    path, _ = _formats.destination(check.subject, file_name, [f".{file_format.lower()}"])

    parameters = net.get_parameters() if isinstance(net, Cell) else ()
    if file_format == "MINDIR":
        tensors, metadata = FuncGraph.record(net, inputs, parameters).model.contents()
        path.parent.mkdir(parents=True, exist_ok=True)
        _safetensors_file.write(path, ((name, np.asarray(x)) for name, x in tensors), metadata)
        return
    try:
        onnx = importlib.import_module("mindspore.train._onnx")
    except ModuleNotFoundError as error:
        error.msg += ". To export ONNX, run: pip install 'porcini[onnx]'"
        raise
    with _inferring(net):
        model = FuncGraph.record(net, inputs, parameters).model
    onnx.save(path, model)


def load(
    file_name: str | os.PathLike[str], *, dec_key: bytes | None = None, dec_mode: str = "AES-GCM"
) -> FuncGraph:
    """The network in a MINDIR file that Porcini exported, for `nn.GraphCell`.

    A wrong name is a ValueError, and a file that cannot be read a RuntimeError.
    """
    check = Check("load")
    if not (isinstance(file_name, str | os.PathLike) and os.fspath(file_name).endswith(_MINDIR)):
        check.fail("file_name", file_name, f"a name that ends in {_MINDIR}")
    check.no_key(dec_key=dec_key)
    if not os.path.isfile(file_name):
        raise ValueError(f"load: {file_name}: there is no such file.")
    try:
        return FuncGraph(_core.Model.read(Path(file_name)))
    except (LookupError, MemoryError, RuntimeError, TypeError, ValueError) as error:
        reason = error.args[0] if error.args else "it needs more memory than there is."
        raise RuntimeError(f"load: {file_name}: {reason}") from None


def _leaves(tree: Any) -> list[Any]:
    items = tree.items() if isinstance(tree, dict) else tree
    return [x for item in items for x in _leaves(item)] if isinstance(tree, _NESTS) else [tree]


@contextlib.contextmanager
def _inferring(net: Any) -> Iterator[None]:
    cells = [x for _, x in net.cells_and_names() if x.training] if isinstance(net, Cell) else []
    try:
        for cell in cells:
            cell.training = False
        yield
    finally:
        for cell in cells:
            cell.training = True
