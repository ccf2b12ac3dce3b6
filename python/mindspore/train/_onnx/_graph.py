"""An ONNX graph in the making, and values whose arithmetic adds nodes to it."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper

Shape = tuple[int, ...]

# Runtimes lack most kernels for the dtypes on the left, which are computed as those on the right.
_CARRIERS = {"bfloat16": "float32", "uint32": "int64", "uint64": "int64"} | dict.fromkeys(
    ("bool", "int8", "uint8", "int16", "uint16"), "int32"
)
_SIGN_BIT = -(2**63)


def element_type(dtype: str) -> int:
    name = {"float32": "FLOAT", "float64": "DOUBLE"}.get(dtype, dtype.upper())
    return int(getattr(TensorProto, name))


@dataclasses.dataclass(frozen=True, eq=False)
class Value:
    graph: "Graph"
    name: str
    dtype: str
    shape: Shape
    # What every element is, if that is known.
    fill: Any = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    def info(self) -> ValueInfoProto:
        return helper.make_tensor_value_info(self.name, element_type(self.dtype), self.shape)

    def like(self, term: "Term") -> "Value":
        """A value as it is, and a number in this one's dtype."""
        return term if isinstance(term, Value) else self.graph.constant(term, self.dtype)

    def emit(
        self,
        op: str,
        *others: "Value | list[int]",
        dtype: str | None = None,
        shape: Sequence[int] | None = None,
        **attributes: Any,
    ) -> "Value":
        """One node, of this value and `others`. By default its result has this one's type."""
        result_type = dtype or self.dtype, self.shape if shape is None else tuple(shape)
        return self.graph.add(op, [self, *others], [result_type], **attributes)[0]

    def cast(self, dtype: str) -> "Value":
        if dtype == self.dtype:
            return self
        if self.fill is not None and (not self.is_float or "float" in dtype):
            return self.graph.full(self.fill, dtype, self.shape)
        return self.emit("Cast", dtype=dtype, to=element_type(dtype))

    def carried(self, in_order: bool = False) -> "Value":
        """In a dtype that has kernels. The bits of a uint64 are kept, or else its order."""
        x = self.cast(_CARRIERS.get(self.dtype, self.dtype))
        return x.emit("BitwiseXor", x.like(_SIGN_BIT)) if in_order and self.dtype == "uint64" else x

    def back_to(self, dtype: str, in_order: bool = False) -> "Value":
        """Undoes `carried`."""
        flips = in_order and dtype == "uint64"
        return (self.emit("BitwiseXor", self.like(_SIGN_BIT)) if flips else self).cast(dtype)

    def apply(self, op: str, *terms: "Term", in_order: bool = False, **attributes: Any) -> "Value":
        """An operator of operands that broadcast, in any dtype."""
        first, *others = operands = [self.like(x).carried(in_order) for x in (self, *terms)]
        shape = np.broadcast_shapes(*(x.shape for x in operands))
        if op in ("Equal", "Less", "LessOrEqual", "IsNaN"):
            return first.emit(op, *others, dtype="bool", shape=shape)
        return first.emit(op, *others, shape=shape, **attributes).back_to(self.dtype, in_order)

    def where(self, chosen: "Term", otherwise: "Term") -> "Value":
        """Of a condition. One of the two is a value."""
        (model, *_) = (x for x in (chosen, otherwise) if isinstance(x, Value))
        a, b = model.like(chosen).carried(), model.like(otherwise).carried()
        shape = np.broadcast_shapes(self.shape, a.shape, b.shape)
        return self.emit("Where", a, b, dtype=a.dtype, shape=shape).cast(model.dtype)

    def _bitwise(self, op: str, other: "Term") -> "Value":
        if self.dtype != "bool":
            return self.apply(f"Bitwise{op}", other)
        other = self.like(other)
        return self.emit(op, other, shape=np.broadcast_shapes(self.shape, other.shape))

    def equals(self, other: "Term") -> "Value":
        return self.apply("Equal", other)

    def __lt__(self, other: "Term") -> "Value":
        return self.apply("Less", other, in_order=True)

    def __le__(self, other: "Term") -> "Value":
        return self.apply("LessOrEqual", other, in_order=True)

    def __gt__(self, other: "Term") -> "Value":
        return self.like(other) < self

    def __neg__(self) -> "Value":
        return self.apply("Neg")

    def __abs__(self) -> "Value":
        return self if self.dtype.startswith("uint") else self.apply("Abs")

    def __add__(self, other: "Term") -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: "Term") -> "Value":
        return self.apply("Sub", other)

    def __rsub__(self, other: float) -> "Value":
        return self.like(other) - self

    def __mul__(self, other: "Term") -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: "Term") -> "Value":
        return self.apply("Div", other)

    def __rtruediv__(self, other: float) -> "Value":
        return self.like(other) / self

    def __invert__(self) -> "Value":
        return self.emit("Not")

    def __and__(self, other: "Term") -> "Value":
        return self._bitwise("And", other)

    def __or__(self, other: "Term") -> "Value":
        return self._bitwise("Or", other)

    def __xor__(self, other: "Term") -> "Value":
        return self._bitwise("Xor", other)

    def maximum(self, other: "Term") -> "Value":
        return self.apply("Max", other, in_order=True)

    def minimum(self, other: "Term") -> "Value":
        return self.apply("Min", other, in_order=True)

    def reshape(self, shape: Sequence[int]) -> "Value":
        if self.fill is not None:
            return self.graph.full(self.fill, self.dtype, shape)
        return self if tuple(shape) == self.shape else self.emit("Reshape", [*shape], shape=shape)

    def expand(self, shape: Sequence[int]) -> "Value":
        if tuple(shape) == self.shape:
            return self
        expanded = self.carried().emit("Expand", [*shape], shape=shape).cast(self.dtype)
        return dataclasses.replace(expanded, fill=self.fill)


Term = Value | float
Type = tuple[str, Shape]


class Graph:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        # The operator whose nodes are being added, which names them.
        self.label = ""
        # Each with the names that it reads, in its body too.
        self._nodes: list[tuple[NodeProto, set[str]]] = []
        self._constants: dict[tuple[Any, ...], Value] = {}
        self._names: set[str] = set()
        self._numbers = itertools.count()

    def value(self, dtype: str, shape: Sequence[int], name: str = "") -> Value:
        """A new value, which has that name unless another does."""
        while not name or name in self._names:
            name = f"{name or self.label}/{next(self._numbers)}"
        self._names.add(name)
        return Value(self, name, dtype, tuple(shape))

    def initializer(self, array: NDArray[Any], name: str = "") -> Value:
        value = self.value(array.dtype.name, array.shape, name)
        self.arrays[value.name] = array
        return value

    def constant(self, data: Any, dtype: str = "int64") -> Value:
        with np.errstate(all="ignore"):
            array = np.asarray(data).astype(dtype)
        key = dtype, array.shape, array.tobytes()
        if key not in self._constants:
            fill = None if array.shape else array[()]
            self._constants[key] = dataclasses.replace(self.initializer(array), fill=fill)
        return self._constants[key]

    def full(self, fill: Any, dtype: str, shape: Sequence[int]) -> Value:
        if not math.prod(shape):
            return self.constant(np.empty(shape), dtype)
        return self.constant(fill, dtype).expand(shape)

    def add(
        self,
        op: str,
        inputs: Iterable[Value | list[int]],
        results: Iterable[Type],
        also_reads: Iterable[str] = (),
        **attributes: Any,
    ) -> list[Value]:
        names = [(x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        values = [self.value(*each) for each in results]
        node = helper.make_node(op, names, [x.name for x in values], values[0].name, **attributes)
        self._nodes.append((node, {*names, *also_reads}))
        return values

    def scan(
        self,
        carries: Sequence[Value],
        sequences: Sequence[Value],
        turn: Callable[..., Sequence[Value]],
        is_reversed: bool = False,
    ) -> list[Value]:
        """The last carries, and the stacked outputs.

        `turn` takes the carries and an entry of each sequence, and gives the next carries and its
        outputs. It may read any other value.
        """
        outer, self._nodes = self._nodes, []
        inputs = [self.value(x.dtype, x.shape) for x in carries]
        inputs += [self.value(x.dtype, x.shape[1:]) for x in sequences]
        outputs = turn(*inputs)
        body, reads = self.finish("turn", inputs, [("", x) for x in outputs])
        self._nodes = outer
        stacked = [(x.dtype, (sequences[0].shape[0], *x.shape)) for x in outputs[len(carries) :]]
        directions = {"scan_input_directions": sequences, "scan_output_directions": stacked}
        return self.add(
            "Scan",
            [*carries, *sequences],
            [*((x.dtype, x.shape) for x in carries), *stacked],
            reads,
            body=body,
            num_scan_inputs=len(sequences),
            **{name: [int(is_reversed)] * len(xs) for name, xs in directions.items() if xs},
        )

    def finish(
        self, name: str, inputs: Iterable[Value], outputs: Iterable[tuple[str, Value]]
    ) -> tuple[GraphProto, set[str]]:
        """The nodes that the named outputs depend on, and every name that those read."""
        results = []
        for output, x in outputs:
            results.append(self.value(x.dtype, x.shape, output))
            self._nodes.append(
                (helper.make_node("Identity", [x.name], [results[-1].name]), {x.name})
            )
        needed, kept = {x.name for x in results}, []
        for node, reads in reversed(self._nodes):
            if needed.intersection(node.output):
                needed |= reads
                kept.append(node)
        infos = [[x.info() for x in values] for values in (inputs, results)]
        return helper.make_graph(kept[::-1], name, infos[0], infos[1]), needed
