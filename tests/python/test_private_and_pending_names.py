"""The private modules that programs import, and the names that only import."""

import importlib

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, context
from mindspore._checkparam import Rel, Validator, twice
from mindspore.parallel._auto_parallel_context import auto_parallel_context
from mindspore.parallel._utils import _get_device_num
from mindspore.train import serialization
from mindspore.train.serialization import _update_param


@pytest.mark.parametrize(
    "path",
    [
        "mindspore.parse_print",
        "mindspore._c_expression.init_exec_dataset",
        "mindspore.train.train_thor.dataset_helper.DatasetHelper",
    ],
)
def test_a_pending_name_imports_and_refuses_use(path):
    module, _, name = path.rpartition(".")
    found = getattr(importlib.import_module(module), name)
    with pytest.raises(NotImplementedError, match=f"{name} is not implemented"):
        found(1, key=2)


def test_update_param_loads_one_parameter_of_any_name():
    parameter = ms.Parameter(Tensor([1, 2], ms.float32), "a")
    _update_param(parameter, ms.Parameter(Tensor([3, 4], ms.float16), "b"))
    assert (parameter.dtype, parameter.asnumpy().tolist()) == (ms.float32, [3, 4])


def test_a_program_builds_its_own_loader_from_the_parts(tmp_path):
    ms.save_checkpoint({"w": Tensor([3, 4], ms.float16)}, name := str(tmp_path / "a.ckpt"))
    path, prefixes = serialization._check_checkpoint_param(name, "head")
    with open(path, "rb") as file:
        tensor = serialization.Checkpoint.FromString(file.read()).value[0].tensor
    values = np.frombuffer(
        tensor.tensor_content, serialization.tensor_to_np_type[tensor.tensor_type]
    )
    assert (values.tolist(), prefixes) == ([3, 4], ("head",))
    assert serialization.tensor_to_ms_type[tensor.tensor_type] == ms.float16
    with pytest.raises(ValueError, match="file that exists"):
        serialization._check_checkpoint_param(str(tmp_path / "b.ckpt"))


def test_the_private_readers_see_the_parallel_context():
    assert not auto_parallel_context().get_device_num_is_set()
    auto_parallel_context().set_device_num(4)
    auto_parallel_context().set_all_reduce_fusion_split_indices([3, 5])
    assert _get_device_num() == auto_parallel_context().get_device_num() == 4
    assert context.get_auto_parallel_context("all_reduce_fusion_config") == [3, 5]


@pytest.mark.parametrize(
    ("check", "good", "bad", "error"),
    [
        (Validator.check_positive_int, 1, 0, ValueError),
        (Validator.check_non_negative_int, 0, True, TypeError),
        (Validator.check_positive_float, 0.5, float("inf"), ValueError),
        (Validator.check_is_float, 0.5, 1, TypeError),
        (Validator.check_bool, False, 0, TypeError),
        (lambda x: Validator.check_float_range(x, 0, 1, Rel.INC_LEFT), 0.0, 1.0, ValueError),
        (lambda x: Validator.check_int(x, 2, Rel.NE, "n"), 3, 2, ValueError),
        (lambda x: Validator.check_string(x, ["a", "b"]), "b", "c", ValueError),
        (lambda x: Validator.check_value_type("x", x, [int, str], "Net"), "a", 0.5, TypeError),
        (lambda x: Validator.check("x", x, "y", 3, Rel.LE, "Net", KeyError), 3, 4, KeyError),
        (
            lambda x: Validator.check_type_name("x", x, [ms.int8], "Net"),
            ms.int8,
            ms.bool_,
            TypeError,
        ),
        (lambda x: Validator.check_integer("n", x, 0, Rel.GT, "Net"), 1, 0, ValueError),
        (lambda x: Validator.check_float_positive("x", x, "Net"), 0.5, -0.5, ValueError),
        (lambda x: Validator.check_float_legal_value("x", x, "Net"), -0.5, 1, TypeError),
        (twice, (2, 3), (2,), TypeError),
    ],
)
def test_a_validator_returns_a_good_value_and_names_a_bad_one(check, good, bad, error):
    assert check(good) == good
    with pytest.raises(error, match=r" is .*; expected "):
        check(bad)


def test_a_model_with_its_own_private_loop_is_refused_and_not_bypassed(monkeypatch):
    class Accumulating(ms.Model):
        def _train_dataset_sink_process(self, *arguments):
            pass

    monkeypatch.setitem(context._options.values, "device_target", "Ascend")
    with pytest.raises(NotImplementedError, match="Accumulating replaces"):
        Accumulating(ms.nn.ReLU()).train(1, ms.dataset.NumpySlicesDataset([1.0]))


def test_param_info_carries_a_parameters_settings_to_another():
    old, new = ms.Parameter(Tensor(1.0), "w", False, True), ms.Parameter(Tensor(0))
    new.param_info = old.param_info.clone()
    new.name = f"m.{new.name}"
    assert (old.name, new.name) == ("w", "m.w")
    assert (new.requires_grad, new.layerwise_parallel, new.is_param_ps) == (False, True, False)


def test_cell_list_reads_and_replaces_a_sequence(mode):
    net = ms.nn.SequentialCell(relu := ms.nn.ReLU())
    assert net.cell_list == [relu]
    assert float(net(Tensor(-1.0))) == 0
    net.cell_list = [*net.cell_list, ms.nn.Sigmoid()]
    assert float(net(Tensor(-1.0))) == 0.5
