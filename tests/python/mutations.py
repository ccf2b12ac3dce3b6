"""Wrong calls of an operator: its rows with a few changes, and draws from its parameters' kinds."""

import math
import random
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from support import ALL, INF, NAN, ramp, sample

import mindspore as ms
from mindspore import Tensor
from porcini import _core

SMALL = (-3, -2, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 70)
# None of these is a size that could be allocated, but for an empty tensor.
HUGE = (2**31 - 1, 2**31, 2**32 + 1, 2**40, 2**62, 2**63 - 1, -(2**31), -(2**62), -(2**63))
REALS = (0.0, -1.0, 0.5, 1.0, 2.0, 1e-30, 3e9, 1e30, -1e300, INF, -INF, NAN)


class Unfinished(Tensor):
    def __init__(self):
        pass


def junk():
    endless = []
    endless.append(endless)
    limit = 2**63
    return [
        *(None, ..., object(), Tensor, "", "x\0y", "\ud800", b"x", {}, {1}, iter(()), range(3)),
        *(True, 0, -1, 70, limit - 1, -limit, limit, 10**30, 0.5, NAN, 1j),
        *(np.int8(1), np.uint64(limit), np.longdouble(1), np.str_("x"), np.datetime64(0, "s")),
        *((), [[]], (None,), (-limit, limit - 1), (limit - 1,) * 2, (1,) * 70, [(1, 2), 3]),
        *(slice(None), slice(limit, -limit, -limit), slice("a", 0.5), endless),
        *(np.array(["a"]), np.array([None]), ms.bool_, ms.Type(99, "x"), np.float32),
        *(Tensor(ramp(0, 3)), Tensor(ramp()), Unfinished(), [Unfinished()]),
    ]


@dataclass
class Junk:
    """It is passed on as it is, even if it is an array or a list."""

    value: object

    def __repr__(self):
        return (
            object.__repr__(self.value)
            if isinstance(self.value, Tensor | list)
            else ascii(self.value)
        )


class Call(NamedTuple):
    """An array stands for a tensor."""

    attributes: dict
    inputs: list

    def __str__(self):
        attributes = ", ".join(f"{name}={_shown(x)}" for name, x in self.attributes.items())
        return f"({attributes})({', '.join(map(_shown, self.inputs))})"


def _shown(item):
    if isinstance(item, tuple | list):
        return f"[{', '.join(map(_shown, item))}]"
    if not isinstance(item, np.ndarray):
        return repr(item)
    values = f"={item.ravel().tolist()}" if 0 < item.size <= 6 else ""
    return f"{item.dtype}{list(item.shape)}{values}"


def mapped(function, item):
    """With `function` applied to each leaf."""
    if isinstance(item, tuple | list):
        return type(item)(mapped(function, each) for each in item)
    return function(item)


def call_of(row, dtype):
    """The call that a row makes."""
    calls = []

    def operator(*inputs, **named):
        calls.append(inputs)
        return row.operator(*inputs, **named)

    row.call(operator, *map(Tensor, row.inputs(dtype)))
    inputs = mapped(lambda x: x.asnumpy() if isinstance(x, Tensor) else x, list(calls[0]))
    return Call(dict(row.operator.attrs), inputs)


class Mutator:
    def __init__(self, definition: _core.Definition, seed):
        self.definition = definition
        self.random = random.Random(f"{definition.name} {seed}")
        self.pick, self.junk = self.random.choice, junk()
        # A string attribute's choices are often in the description, or are these.
        self.words = ["", "same", "valid", "pad", "NHWC", "none", "mean", "sum"]
        self.words += re.findall(r"[\"'](\w+)[\"']", definition.doc)

    def chance(self, probability):
        return self.random.random() < probability

    def integer(self):
        return self.pick(HUGE if self.chance(0.3) else SMALL)

    def several(self, make):
        return tuple(make() for _ in range(self.random.randrange(6)))

    def array(self):
        shape = self.several(lambda: self.pick((0, 1, 1, 2, 3, 4, 4, 5)))
        return sample(shape, self.pick(("float32", "float32", "int32", self.pick(ALL))))

    def drawn(self, parameter):
        """Of a kind that `parameter` takes, and now and then of another."""
        kinds = {
            "Tensor": self.array,
            "Sequence[Tensor]": lambda: self.several(self.array),
            "complex": lambda: self.pick((self.integer(), self.pick(REALS), True, 1j)),
            "bool": lambda: self.chance(0.5),
            "int": self.integer,
            "Sequence[int]": lambda: self.several(self.integer),
            "Sequence[Sequence[int]]": lambda: self.several(
                lambda: (self.integer(), self.integer())
            ),
            "float": lambda: self.pick(REALS),
            "Sequence[float]": lambda: self.several(lambda: self.pick(REALS)),
            "str": lambda: self.pick(self.words),
            "Type": lambda: ms.pytype_to_dtype(self.pick(ALL)),
            "None": lambda: None,
        }
        if self.chance(0.1):
            return Junk(self.pick(self.junk))
        taken = [kind for kind in parameter.annotation.split(" | ") if kind in kinds]
        return kinds[self.pick(taken if taken and self.chance(0.95) else list(kinds))]()

    def reshaping(self, like):
        """A change of shape that suits the array `like`, as a function of any array."""
        axis, extent = self.random.randrange(like.ndim or 1), self.pick((0, 0, 1, 1, 2, 3, 9))
        old, vast = like.shape[axis] if like.ndim else 1, self.pick((2**31, 2**40))

        def one_axis(shape):
            return [extent if i == axis else n for i, n in enumerate(shape)]

        def vast_but_empty(shape):
            return [
                0 if i == axis else vast if i == (axis + 1) % len(shape) else n
                for i, n in enumerate(shape)
            ]

        change = self.pick(
            [
                one_axis,
                one_axis,
                lambda shape: [extent if n == old else n for n in shape],
                lambda shape: [n + (i == axis) for i, n in enumerate(shape)],
                lambda shape: [*shape[:axis], *shape[axis + 1 :]],
                lambda shape: [*shape[:axis], extent, *shape[axis:]],
                lambda shape: shape[::-1],
                lambda shape: [],
                vast_but_empty,
            ]
        )

        def reshaped(x):
            shape = change(x.shape)
            fits = math.prod(filter(None, shape)) < (2**56 if 0 in shape else 2**16)
            return np.resize(x, shape) if fits else x

        return reshaped

    def with_wrong_elements(self, x):
        x = x.copy()
        for _ in range(self.pick((1, 1, 4)) if x.size else 0):
            value = self.integer() if x.dtype.kind in "iub" else self.pick(REALS)
            x.flat[self.random.randrange(x.size)] = np.array(value).astype(x.dtype)
        return x

    def changed(self, item, parameter):
        """Something near `item`, which gets past more checks than a draw does."""
        if isinstance(item, np.ndarray):
            if self.chance(0.2):
                return item.astype(self.pick(ALL))
            return self.pick((self.reshaping(item), self.with_wrong_elements))(item)
        if isinstance(item, tuple | list) and item:
            at = self.random.randrange(len(item))
            other = self.changed(item[at], parameter)
            middle = self.pick(([other], [other], [other], [], [item[at], other]))
            return (
                (other,) * len(item)
                if self.chance(0.15)
                else (*item[:at], *middle, *item[at + 1 :])
            )
        if type(item) is int:
            return self.pick((item - 1, item + 1, -item - 1, self.integer(), self.integer()))
        return self.pick(REALS) if type(item) is float else self.drawn(parameter)

    def all_changed(self, inputs, like):
        """The tensors change alike, so that they still agree with each other."""
        dtype = self.pick(ALL)

        def retyped(x):
            return x.astype(dtype) if x.dtype == like.dtype else x

        change = retyped if self.chance(0.25) else self.reshaping(like)
        return mapped(lambda x: change(x) if isinstance(x, np.ndarray) else x, inputs)

    def mutated(self, call):
        own = {each.name: each for each in self.definition.attributes}
        attributes = {name: call.attributes[name] for name in own}
        inputs = list(call.inputs)
        places = [(attributes, name, parameter) for name, parameter in own.items()]
        places += [(inputs, *pair) for pair in enumerate(self.definition.inputs[: len(inputs)])]
        for _ in range(self.pick((1, 1, 2, 3)) if places else 0):
            holder, key, parameter = self.pick(places)
            if isinstance(holder[key], np.ndarray) and self.chance(0.3):
                inputs[:] = self.all_changed(inputs, holder[key])
            elif self.chance(0.2):
                holder[key] = self.drawn(parameter)
            else:
                holder[key] = self.changed(holder[key], parameter)
        return Call(attributes, inputs)

    def fresh(self):
        wanted = [x for x in self.definition.attributes if not x.has_default or self.chance(0.3)]
        inputs = [self.drawn(each) for each in self.definition.inputs]
        return Call({each.name: self.drawn(each) for each in wanted}, inputs)

    def next(self, calls):
        """`calls` are right ones."""
        return self.mutated(self.pick(calls)) if calls and self.chance(0.85) else self.fresh()
