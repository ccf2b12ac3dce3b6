"""`export`, `load` and `GraphCell`: what a file keeps, and what is refused."""

import copy
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from support import Apply, as_arrays, assert_same, f32, output_of, ramp

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops
from porcini import _core

DATA = Path(__file__).parent / "data"
FORMATS = "MINDIR", "ONNX"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reloaded(net, *inputs, **options):
    ms.export(net, *inputs, file_name="net", file_format="MINDIR")
    return nn.GraphCell(ms.load("net.mindir"), **options)


def in_runtime(net, *inputs):
    runtime = pytest.importorskip("onnxruntime")
    ms.export(net, *inputs, file_name="net", file_format="ONNX")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return runtime.InferenceSession("net.onnx", options)


def values_of(net):
    return {x.name: x.asnumpy().tolist() for x in net.get_parameters()}


class Counter(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = Parameter(f32([1, 2]), requires_grad=False)
        self.gain = Parameter(f32([3, 4]))

    def construct(self, x):
        before = self.total * self.gain
        ops.assign_add(self.total, x)
        return before


def classifier():
    ms.set_seed(0)
    return nn.SequentialCell(nn.Dense(3, 4), nn.BatchNorm1d(4), nn.Dropout(0.8), nn.Dense(4, 2))


@pytest.mark.device
@pytest.mark.usefixtures("mode")
def test_state_is_written_by_runs_and_not_by_export():
    net, x = Counter(), Tensor(f32([10, 20]))
    loaded = reloaded(net, x)
    assert values_of(net) == values_of(loaded) == {"total": [1, 2], "gain": [3, 4]}
    assert [loaded(x).asnumpy().tolist() for _ in range(2)] == [[3, 8], [33, 88]]
    assert [p.name for p in loaded.trainable_params()] == ["gain"]
    assert values_of(nn.GraphCell(loaded.graph)) == values_of(net)


def test_in_onnx_state_is_an_input_with_a_default():
    session = in_runtime(Counter(), Tensor(f32([0, 0])))
    feed = {"input_0": f32([10, 20])}
    (total,) = session.run(["total.new"], feed)
    assert_same(tuple(session.run(None, feed | {"total": total})), (f32([33, 88]), f32([21, 42])))


@pytest.mark.usefixtures("mode")
def test_a_training_step_goes_on_as_the_original_does():
    net = classifier()
    loss = nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(True, "mean"))
    step = nn.TrainOneStepCell(loss, nn.Adam(net.trainable_params(), 0.1)).set_train()
    batch = Tensor(np.sin(ramp(6, 3))), Tensor([0, 1, 1, 0, 1, 0])
    loaded = reloaded(step, *batch)
    got, want = ([float(each(*batch)) for _ in range(5)] for each in (loaded, step))
    np.testing.assert_allclose(got, want, rtol=1e-4)
    assert len(set(got)) == len(got)


@pytest.mark.usefixtures("mode")
def test_a_loaded_network_has_gradients_and_exports_again():
    net, x = classifier(), Tensor(ramp(2, 3))
    loaded = reloaded(net, x)

    def gradients(cell):
        weights = ms.ParameterTuple(cell.trainable_params())
        found = ops.GradOperation(get_by_list=True)(cell, weights)(x)
        return {w.name: g.asnumpy() for w, g in zip(weights, found, strict=True)}

    np.testing.assert_equal(gradients(loaded), gradients(net))
    assert_same(reloaded(loaded, x)(x).asnumpy(), net(x).asnumpy())
    (got,) = in_runtime(loaded, x).run(None, {"input_0": x.asnumpy()})
    np.testing.assert_allclose(got, net(x).asnumpy(), atol=1e-7)


def test_onnx_gets_the_network_as_it_infers():
    net, x = classifier().set_train(), ramp(2, 3)
    (got,) = in_runtime(net, Tensor(x)).run(None, {"input_0": x})
    assert all(cell.training for _, cell in net.cells_and_names())
    np.testing.assert_allclose(got, net.set_train(False)(Tensor(x)).asnumpy(), atol=1e-7)


def test_large_onnx_weights_go_in_a_second_file(monkeypatch):
    pytest.importorskip("onnx")
    monkeypatch.setattr("mindspore.train._onnx._LARGEST_WEIGHTS", 0)
    net, x = nn.SequentialCell(nn.Dense(33, 50), nn.Dense(50, 33)), ramp(2, 33)
    (got,) = in_runtime(net, Tensor(x)).run(None, {"input_0": x})
    assert Path("net.onnx").stat().st_size < 33 * 50 * 4 < Path("net.onnx.data").stat().st_size
    np.testing.assert_allclose(got, net(Tensor(x)).asnumpy(), atol=1e-5)


def test_inputs_and_results_may_nest():
    def function(pair, scale):
        return {"sum": (pair[0] + pair[1]) * scale, "rest": [pair[0], None, ("text", 1.5)]}

    pair = Tensor(1.0), Tensor(2.0)
    assert reloaded(function, pair, 3)(pair) == function(pair, 3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_duplicate_has_its_own_state(duplicate):
    x = Tensor(f32([1, 1]))
    loaded = reloaded(Counter(), x)
    loaded(x)
    twin = duplicate(loaded)
    twin(x)
    assert (values_of(loaded)["total"], values_of(twin)["total"]) == ([2, 3], [3, 4])


def test_other_parameters_from_a_dict_or_a_checkpoint():
    x = Tensor(f32([0, 0]))
    loaded = reloaded(Counter(), x, params_init={"gain": Tensor(f32([5, 6]))})
    assert loaded(x).asnumpy().tolist() == [5, 12]
    ms.save_checkpoint(Counter(), "net.ckpt")
    ms.load_checkpoint("net.ckpt", loaded)
    assert loaded(x).asnumpy().tolist() == [3, 8]
    with pytest.raises(ValueError, match=r"'gain' of 'params_init' is Float32\(\); expected"):
        nn.GraphCell(loaded.graph, {"gain": Tensor(1.0)})


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [(ValueError, [ramp(3)]), (TypeError, [ramp(2, dtype="int32")]), (TypeError, [])],
)
def test_inputs_must_be_as_they_were(kind, inputs):
    with pytest.raises(kind, match="; expected"):
        reloaded(Counter(), Tensor(ramp(2)))(*map(Tensor, inputs))


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x if x.sum() > 0 else -x, "no branch"),
        (lambda x: ops.Unique()(x)[0], "no shape that depends"),
        (lambda x: ops.Custom(np.negative, (2,), ms.float32, "pyfunc")(-x), "runs Python"),
    ],
)
def test_what_no_file_can_hold_names_its_line(function, reason, file_format):
    pytest.importorskip("onnx")
    line = function.__code__.co_firstlineno
    with pytest.raises(NotImplementedError, match=rf"test_export\.py:{line}: .*{reason}"):
        ms.export(Apply(function), Tensor(ramp(2)), file_name="net", file_format=file_format)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("kind", "x", "options"),
    [
        (NotImplementedError, Tensor(1.0), {"file_format": "AIR"}),
        (NotImplementedError, Tensor(1.0), {"enc_key": b"0123456789abcdef"}),
        (NotImplementedError, Tensor(1j), {"file_format": "ONNX"}),
        (ValueError, Tensor(1.0), {"file_format": "onnx"}),
        (TypeError, np.ones(1), {}),
        (IsADirectoryError, Tensor(1.0), {"file_name": "."}),
    ],
)
def test_wrong_exports(kind, x, options):
    pytest.importorskip("onnx")
    with pytest.raises(kind, match="export: "):
        ms.export(ops.Neg(), x, **{"file_name": "net", "file_format": "MINDIR"} | options)


def test_the_documented_programs_run():
    pytest.importorskip("onnxruntime")
    page = (Path(__file__).parents[2] / "docs/export.md").read_text()
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    assert output_of(program).splitlines() == re.findall(r"print\(.*\)  # (.*)", program)


# Files of earlier releases. Add to these data, and never change them.


def stored(edit=lambda model: None):
    """A model of version 1, in a file that is put together as the manual says."""
    model = json.loads((DATA / "model_1.json").read_text())
    edit(model)
    header = json.dumps(
        {
            "__metadata__": {
                "porcini.model": json.dumps(model),
                "porcini.outline": '{"tuple": ["tensor", "tensor"]}',
            },
            "weight": {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]},
            "constant": {"dtype": "F32", "shape": [3, 2], "data_offsets": [16, 40]},
        }
    ).encode()
    elements = f32([0, 1, 2, 3] + [1] * 6).tobytes()
    Path("old.mindir").write_bytes(len(header).to_bytes(8, "little") + header + elements)
    return "old.mindir"


def test_a_file_of_version_1_runs():
    net, x = nn.GraphCell(ms.load(stored())), ramp(3, 2)
    gradient = x.T @ np.ones((3, 2), "float32")
    want = (x @ ramp(2, 2) * 0.5)[..., ::-1].astype("float16"), gradient
    assert_same(as_arrays(net(Tensor(x))), want)
    assert_same(net.trainable_params()[0].asnumpy(), ramp(2, 2) - gradient)


def test_no_operator_loses_a_name_that_files_hold():
    """And a parameter that it gains has a default."""
    definitions = {each.name: each for each in _core.definitions()}
    for line in (DATA / "operators_1.txt").read_text().splitlines():
        name, *lists = re.fullmatch(r"(.*)\((.*)\)\((.*)\)", line).groups()
        definition = definitions[name]
        for then, now in zip(lists, (definition.attributes, definition.inputs), strict=True):
            required = {each.name for each in now if not each.has_default}
            assert required <= set(then.split()) <= {each.name for each in now}, line


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "version 2; expected 1 at most. A later release"),
        (["inputs", 0, "shape"], [3, -2], "shape"),
        (["inputs", 0, "shape"], [3, 5], "MatMul"),
        (["held", 0, "name"], "other", "another of the file's tensors"),
        (["held", 0, "role"], "constant", "a parameter"),
        (["outputs", 0], 99, "got 99"),
        (["outputs"], [0, 0, 0], "outline"),
        (["outputs"], [0], "outline"),
        (["updates", 0, "value"], 0, "the update of 'weight'"),
        (["steps", 0, "operator"], "Later", "Later"),
        (["steps", 0, "attributes", "later"], 1, "'later' is unknown"),
        (["steps", 0, "operands"], [0], "operands"),
        (["steps", 0, "operands", 1], 3, "got 3"),
        (["steps", 0, "results"], 2, "expected"),
        (["steps", -2, "operands", 0], 1, "its gradient has operands of other types"),
        (["steps", -2, "gradients", 0, "operands"], [False, False], "that have gradients"),
    ],
)
def test_a_wrong_model_is_refused(path, value, message):
    def edit(part):
        for key in path[:-1]:
            part = part[key]
        part[path[-1]] = value

    with pytest.raises(RuntimeError, match=rf"load: old\.mindir: .*{message}"):
        ms.load(stored(edit))


def test_other_files_are_refused():
    whole = Path(stored()).read_bytes()
    ms.save_checkpoint({"w": 1}, "w.safetensors")
    for content, message in [
        (b"", "whole safetensors file"),
        (whole[:99], "truncated"),
        (whole[:-1], "truncated"),
        (Path("w.safetensors").read_bytes(), "tensors but no model"),
        (b"\n\x050.1.1\x12\tMindSpore\x1a\x051.7.0", "MindSpore itself wrote"),
    ]:
        Path("net.mindir").write_bytes(content)
        with pytest.raises(RuntimeError, match=rf"load: net\.mindir: .*{message}"):
            ms.load("net.mindir")
    for name in "absent.mindir", "w.safetensors":
        with pytest.raises(ValueError, match=name):
            ms.load(name)
