"""A network that has been traced for export: the engine's model, and how its results nest."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mindspore.common import _tracing, _tree
from mindspore.common._compiler import Call
from mindspore.common.parameter import Parameter
from mindspore.common.sparse_tensor import COOTensor, CSRTensor, RowTensor, SparseTensor
from mindspore.common.tensor import Tensor
from porcini import _caller, _core

CONSTANTS = bool, int, float, str, type(None)
# A subclass is stored as the first of these that it is.
_NESTS = {x.__name__: x for x in (tuple, list, SparseTensor, COOTensor, CSRTensor, RowTensor)}
_MALFORMED = AttributeError, LookupError, RecursionError, StopIteration, TypeError, ValueError


class FuncGraph:
    """What `mindspore.load` gives, and `nn.GraphCell` runs."""

    def __init__(self, model: _core.Model) -> None:
        self.model = model
        try:
            self._outline = _outline_from(json.loads(model.outline))
            outputs = iter([Tensor(0)] * (len(model.outputs) + 1))
            _tree.put_together(self._outline, outputs)
            (_,) = outputs  # Just the spare one is left.
        except _MALFORMED as error:
            raise ValueError("the outline is malformed; expected that of its outputs.") from error

    @staticmethod
    def record(
        function: Callable[..., Any], inputs: Sequence[Any], parameters: Iterable[Parameter]
    ) -> "FuncGraph":
        """Traces one call. `parameters` keep their names, and nothing is written to any."""
        call = Call(function, _tree.map_tensors(Tensor, inputs))
        outlines = []

        def run_python(stand_ins: Sequence[Tensor]) -> list[Tensor]:
            tensors, outline = _tree.tensors_in(call.run_python(stand_ins))
            outlines.append(outline)
            return tensors

        roles = _core.Role.state, _core.Role.trainable
        known = [(x.name, roles[x.requires_grad], x) for x in parameters]
        try:
            with _tracing.running(_tracing.Body(is_traced=True)):
                model = _core.Model.record(run_python, call.tensors, known, _caller.calling_line)
        except _core.TracedValueError as error:
            raise NotImplementedError(
                f"export: {_caller.raising_line(error)}: {error} A file holds one graph; expected "
                "no branch and no shape that depends on a tensor's elements."
            ) from None
        model.outline = json.dumps(_plain(outlines[0]))
        return FuncGraph(model)

    @property
    def held(self) -> Sequence[tuple[str, _core.Role, Any]]:
        """The model's own tensors, each after its name and its role."""
        return self.model.held

    def call(self, inputs: Sequence[Any], held: Sequence[Tensor]) -> Any:
        """The tensors among `inputs` count, in order. `held` stand in for those of the model."""
        return _tree.put_together(
            self._outline, iter(self.model.call(_tree.tensors_in(inputs)[0], held))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, self.model.contents()


def _restored(tensors: list[tuple[str, Tensor]], metadata: dict[str, str]) -> FuncGraph:
    return FuncGraph(_core.Model(tensors, metadata))


def _plain(outline: _tree.Outline) -> Any:
    """The outline in JSON's terms."""
    kind, contents = outline
    if kind is Tensor:
        return "tensor"
    if kind is dict:
        return {"dict": _plain(contents)}
    for name, nest in _NESTS.items():
        if issubclass(kind, nest) and kind is not _tree.Constant:
            return {name: [_plain(item) for item in contents]}
    if not isinstance(contents.value, CONSTANTS):
        raise TypeError(
            f"export: the network returns a {type(contents.value).__name__}; expected tensors, "
            "numbers, strings or None, in tuples, lists and dicts."
        )
    return {"constant": contents.value}


def _outline_from(plain: Any) -> _tree.Outline:
    if plain == "tensor":
        return Tensor, None
    ((name, contents),) = plain.items()
    if name == "dict":
        return dict, _outline_from(contents)
    if name == "constant":
        return _tree.tensors_in(contents)[1]
    return _NESTS[name], tuple(map(_outline_from, contents))
