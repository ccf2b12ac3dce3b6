"""A model as an ONNX file. Each primitive is written once, so every operator made of them is."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper

from mindspore.train import _atomic
from mindspore.train._onnx._graph import Graph, Value, element_type
from mindspore.train._onnx._rules import RULES, Result
from porcini import __version__, _core

importlib.import_module("ml_dtypes")  # It teaches NumPy the name bfloat16.

_OPSET, _IR_VERSION = 18, 8
# Protobuf handles no message over 2 GiB, so more weights than this go in a second file.
_LARGEST_WEIGHTS = 2**31 - 2**27
_PAGE = 4096


def save(path: Path, model: _core.Model) -> None:
    """A parameter that the model writes is an input with a default, and its new value an output."""
    source, graph = model.graph(), Graph()
    arguments = source.inputs[: len(source.inputs) - len(model.held)]
    inputs = [graph.value(each[1], each[2], f"input_{i}") for i, each in enumerate(arguments)]
    held = [graph.initializer(np.asarray(tensor), name) for name, _, tensor in model.held]
    state = [held[position] for position, _ in model.updates]
    names = [f"output_{i}" for i in range(len(model.outputs))] + [f"{x.name}.new" for x in state]
    if not names:
        raise ValueError("export: the network returns no tensor; expected one or more.")
    outputs = _translated(graph, source, inputs + held)
    body, needed = graph.finish(path.stem, inputs + state, zip(names, outputs, strict=True))
    proto = helper.make_model(
        body,
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="porcini",
        producer_version=__version__,
    )
    needed.update(x.name for x in state)
    path.parent.mkdir(parents=True, exist_ok=True)
    _write(path, proto, {name: x for name, x in graph.arrays.items() if name in needed})


def _translated(graph: Graph, source: _core.Graph, inputs: Sequence[Value]) -> list[Value]:
    values = {number: x for (number, *_), x in zip(source.inputs, inputs, strict=True)}
    for node in source.nodes():
        results = _results(graph, node, [values[number] for number, *_ in node.inputs])
        values.update(zip((number for number, *_ in node.results), results, strict=True))
    return [values[number] for number, *_ in source.outputs]


def _results(graph: Graph, node: _core.Node, inputs: list[Value]) -> list[Value]:
    location, graph.label = node.call
    subject = f"export: {location}: {graph.label}"
    types = [Result(graph, dtype, tuple(shape)) for _, dtype, shape in node.results]
    if any("complex" in dtype for _, dtype, _ in node.inputs + node.results):
        raise NotImplementedError(f"{subject} has complex numbers, which ONNX cannot compute with.")
    if all(0 in y.shape for y in types):
        return [graph.full(0, y.dtype, y.shape) for y in types]
    kind, attributes = node.description()
    if kind == "loop":
        return _loop(graph, inputs, **attributes)
    if kind in RULES and (found := RULES[kind](types[0], *inputs, **attributes)):
        return found if isinstance(found, list) else [found]
    if definition := node.definition():
        return _translated(graph, definition, inputs)
    what = "runs Python" if kind.startswith("callback") else f"needs {kind}{attributes or ''}"
    raise NotImplementedError(f"{subject} {what}; its export to ONNX is not implemented.")


def _loop(
    graph: Graph,
    inputs: list[Value],
    body: _core.Graph,
    carries: int,
    sequences: int,
    is_reversed: bool,
) -> list[Value]:
    given = carries + sequences

    def turn(*entries: Value) -> list[Value]:
        return _translated(graph, body, [*entries, *inputs[given:]])

    return graph.scan(inputs[:carries], inputs[carries:given], turn, is_reversed)


def _write(path: Path, proto: ModelProto, arrays: dict[str, Any]) -> None:
    beside = path.with_name(f"{path.name}.data")
    is_split = sum(x.nbytes for x in arrays.values()) > _LARGEST_WEIGHTS
    outside, end = [], 0
    for name, x in arrays.items():
        tensor = proto.graph.initializer.add(
            name=name, data_type=element_type(x.dtype.name), dims=x.shape
        )
        if is_split and x.nbytes >= _PAGE:
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in ("location", beside.name), ("offset", end), ("length", x.nbytes):
                tensor.external_data.add(key=key, value=str(value))
            gap = -x.nbytes % _PAGE
            outside += [x.reshape(-1).view(np.uint8).data, bytes(gap)]
            end += x.nbytes + gap
        else:
            tensor.raw_data = x.tobytes()
    with _atomic.replacing(path) as file:
        file.write(proto.SerializeToString())
        if is_split:
            with _atomic.replacing(beside) as weights:
                weights.writelines(outside)
