"""Dtypes, the context, the generated operator classes, and the names that programs import."""

import ast
import copy
import importlib
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import ALL, assert_same, ramp

import mindspore as ms
from mindspore import Tensor, context, ops
from mindspore.ops.operations import _registered


@pytest.mark.parametrize("name", ALL)
def test_dtypes_convert_both_ways(name):
    dtype = ms.pytype_to_dtype(np.dtype(name))
    assert ms.dtype_to_nptype(dtype) is np.dtype(name).type
    assert getattr(ms, repr(dtype).removeprefix("mindspore.")) is dtype
    assert pickle.loads(pickle.dumps(dtype)) is copy.deepcopy(dtype) is dtype


def test_dtype_names():
    assert [str(x) for x in (ms.float32, ms.uint8, ms.bool_)] == ["Float32", "UInt8", "Bool"]
    assert [repr(x) for x in (ms.half, ms.bool_)] == ["mindspore.float16", "mindspore.bool_"]
    assert [ms.dtype_to_pytype(x) for x in (ms.bool_, ms.uint8, ms.bfloat16)] == [bool, int, float]


def test_defaults():
    assert context.get_context("mode") == context.GRAPH_MODE == 0
    assert context.get_auto_parallel_context("parallel_mode") == "stand_alone"
    assert ms.__version__ == "1.7.0"


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        (ValueError, {"mode": 2}),
        (ValueError, {"device_target": "TPU"}),
        (ValueError, {"device_id": -1}),
        (ValueError, {"colour": 1}),
        (TypeError, {"device_id": "0"}),
        (TypeError, {"save_graphs": "yes"}),
    ],
    ids=str,
)
def test_a_wrong_option_changes_nothing(kind, option):
    with pytest.raises(kind, match=f"set_context: .*'{next(iter(option))}'.*; expected"):
        context.set_context(**{"mode": context.PYNATIVE_MODE} | option)
    assert context.get_context("mode") == context.GRAPH_MODE


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        (ValueError, {"device_num": 0}),
        (ValueError, {"global_rank": 4096}),
        (ValueError, {"parallel_mode": "fast"}),
        (ValueError, {"dataset_strategy": ((0,),)}),
        (TypeError, {"dataset_strategy": (8, 1)}),
        (TypeError, {"device_num": True}),
        (TypeError, {"full_batch": 1}),
    ],
    ids=str,
)
def test_a_wrong_parallel_option(kind, option):
    with pytest.raises(kind, match=f"'{next(iter(option))}'.*; expected"):
        context.set_auto_parallel_context(**option)


def test_parallel_options_read_back_under_every_name_until_reset():
    context.set_auto_parallel_context(full_batch=True, mirror_mean=True)
    names = "full_batch", "dataset_strategy", "gradients_mean"
    assert list(map(context.get_auto_parallel_context, names)) == [True, "full_batch", True]
    context.reset_auto_parallel_context()
    assert list(map(context.get_auto_parallel_context, names)) == [False, "data_parallel", False]


def test_attributes_read_back_and_can_be_changed():
    operator = (
        ops.ArgMaxWithValue(keep_dims=True).add_prim_attr("axis", 1).add_prim_attr("tag", "a")
    )
    assert (operator.name, operator.axis, operator.tag) == ("ArgMaxWithValue", 1, "a")
    assert repr(operator) == "Prim[ArgMaxWithValue]<axis=1, keep_dims=True, tag=a>"
    assert operator(input_x=Tensor(ramp(2, 3)))[0].shape == (2, 1)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_duplicate_of_an_operator_is_equal_and_separate(duplicate):
    original = ops.Unstack(1).shard(((2, 1),))
    twin = duplicate(original)
    assert (len(twin(Tensor(ramp(2, 3)))), twin.in_strategy) == (3, ((2, 1),))
    assert len(twin.add_prim_attr("axis", 0)(Tensor(ramp(2, 3)))) == 2
    assert original.axis == 1
    assert duplicate(ops.Shape())(Tensor(ramp(2))) == (2,)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Pack", "Stack"), ("Unpack", "Unstack"), ("TensorAdd", "Add"), ("GatherV2", "Gather")],
)
def test_old_operator_names_warn(old, new):
    with pytest.warns(DeprecationWarning, match=f"{old} is deprecated; its new name is {new}"):
        assert isinstance(getattr(ops, old)(), getattr(ops, new))


def test_functions_are_the_operators():
    x = Tensor(ramp(2, 3))
    assert_same(ops.concat(ops.unstack(ops.stack([x, x], 1), 1), 1), np.tile(ramp(2, 3), 2))
    assert ops.functional.tensor_add is ops.add


def test_the_stub_describes_every_generated_class():
    stub = ast.parse(Path(_registered.__file__).with_suffix(".pyi").read_text())
    classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}
    assert list(classes) == _registered.__all__
    assert all(getattr(ops, name).__doc__ for name in classes)
    assert ast.get_docstring(classes["IOU"]).split() == ops.IOU.__doc__.split()
    assert "(self, mode: str=...) -> None" in ast.unparse(classes["IOU"])
    assert "(self, input_x: Tensor) -> tuple[Tensor, ...]" in ast.unparse(classes["Unstack"])


@pytest.mark.parametrize(
    ("module", "name", "same_as"),
    [
        ("common", "Tensor", ms),
        ("common.tensor", "Tensor", ms),
        ("common.api", "ms_function", ms),
        ("common.dtype", "float32", ms),
        ("common.parameter", "ParameterTuple", ms),
        ("context", "ParallelMode", ms),
        ("nn.cell", "Cell", ms.nn),
        ("ops.operations", "IOU", ops),
        ("ops.operations.array_ops", "Unstack", ops),
        ("ops.operations.other_ops", "CheckValid", ops),
        ("ops.functional", "cast", ops),
    ],
)
def test_old_module_paths(module, name, same_as):
    assert getattr(importlib.import_module(f"mindspore.{module}"), name) is getattr(same_as, name)
