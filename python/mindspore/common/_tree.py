"""Takes the tensors out of nested tuples, lists, dicts and sparse tensors, and puts others in.

What is left, the outline, is hashable: outlines are equal just when one graph serves both trees.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mindspore.common.sparse_tensor import Sparse
from mindspore.common.tensor import Tensor

Outline = tuple[Any, ...]

_BY_VALUE = (bool, int, str, bytes, range, type(None))


class Constant(tuple[type, Any]):
    """A number or a string counts by its value, and any other object by its identity.

    As a tuple it is hashed and compared without Python, so no other thread can come in between.
    """

    value: Any

    def __new__(cls, value: Any) -> "Constant":
        if isinstance(value, float | complex | np.generic | slice):
            key: Any = repr(value)  # It tells 0.0 from -0.0; NaN equals itself.
        else:
            key = value if isinstance(value, _BY_VALUE) else id(value)
        self = super().__new__(cls, (type(value), key))
        self.value = value
        return self


def take_apart(tree: Any, tensors: list[Tensor], is_leaf: Callable[[Any], bool]) -> Outline:
    """Appends the leaves to `tensors`, and returns the outline."""
    if is_leaf(tree):
        tensors.append(tree)
        return Tensor, (tree.dtype, tree.shape)
    if isinstance(tree, tuple | list):
        return type(tree), tuple([take_apart(item, tensors, is_leaf) for item in tree])
    if isinstance(tree, dict):
        return dict, take_apart(list(tree.items()), tensors, is_leaf)
    if isinstance(tree, Sparse):
        return type(tree), take_apart(tree.to_tuple(), tensors, is_leaf)[1]
    return Constant, Constant(tree)


def put_together(outline: Outline, tensors: Iterator[Tensor]) -> Any:
    """The tree with that outline, and the next of `tensors` as its leaves."""
    kind, contents = outline
    if kind is Tensor:
        return next(tensors)
    if kind is Constant:
        return contents.value
    if kind is dict:
        return dict(put_together(contents, tensors))
    items = [put_together(item, tensors) for item in contents]
    return kind._make(items) if hasattr(kind, "_make") else kind(items)


def tensors_in(tree: Any) -> tuple[list[Tensor], Outline]:
    tensors: list[Tensor] = []
    return tensors, take_apart(tree, tensors, lambda x: isinstance(x, Tensor))


def map_tensors(function: Callable[[Tensor], Any], tree: Any) -> Any:
    tensors, outline = tensors_in(tree)
    return put_together(outline, map(function, tensors))
