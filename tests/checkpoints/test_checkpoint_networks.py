"""Loading into a network: names, filters, conversions, mismatches and wrong arguments."""

import numpy as np
import pytest

import mindspore as ms
from mindspore import Parameter, Tensor, load_checkpoint, load_param_into_net, nn, save_checkpoint


class Affine(nn.Cell):
    def __init__(self, value, dtype="float32"):
        super().__init__()
        self.scale = Parameter(np.full((2, 3), value, dtype))
        self.shift = Parameter(np.full((2, 3), value, dtype), requires_grad=False)

    def construct(self, x):
        return x * self.scale + self.shift


class Wrapper(nn.Cell):
    def __init__(self, body):
        super().__init__()
        self.body = body


def full(value, dtype="float32", shape=(2, 3)):
    return Parameter(np.full(shape, value).astype(ms.pytype_to_dtype(dtype).numpy))


def values(net):
    return [np.unique(each.asnumpy()).item() for each in net.get_parameters()]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.ckpt"


@pytest.fixture
def warned(monkeypatch):
    lines = []
    monkeypatch.setattr(ms.log, "warning", lambda text, *args: lines.append(text % args))
    return lines


@pytest.mark.usefixtures("mode")
def test_a_network_that_has_run_computes_with_what_is_loaded(path, warned):
    net, x = Affine(1), Tensor(np.float32(2))
    assert net(x).asnumpy().max() == 3
    save_checkpoint(Affine(5), path, append_dict={"epoch": 4, "note": "best"})
    loaded = load_checkpoint(path, net, strict_load=True)
    assert net(x).asnumpy().tolist() == [[15] * 3] * 2
    assert (list(loaded), warned) == (["scale", "shift", "epoch", "note"], [])
    assert net.trainable_params()[0].name == "scale"
    assert not net.shift.requires_grad


def test_the_network_and_the_dict_share_nothing():
    net, saved = Affine(0), {"scale": full(1), "shift": full(2)}
    load_param_into_net(net, saved)
    net.scale.asnumpy()[:] = 7
    saved["shift"].asnumpy()[:] = 8
    assert (values(net), saved["scale"].asnumpy().max()) == ([7, 2], 1)


@pytest.mark.parametrize(
    ("saved", "strict", "expected", "missing"),
    [
        ({"scale": 1, "extra": 9}, False, [1, 0], ["shift"]),
        ({"net.scale": 1, "net.shift": 2}, False, [1, 2], []),
        ({"net.scale": 1, "net.shift": 2}, True, [0, 0], ["scale", "shift"]),
        ({"moments.scale": 9, "moments.shift": 2, "scale": 1}, False, [1, 2], []),
        ({"a.scale": 1, "b.shift": 9, "a.shift": 2}, False, [1, 2], []),
        ({"a.scale": 1, "b_shift": 2}, False, [1, 2], []),
    ],
    ids=["missing", "prefix", "strict", "exact first", "one prefix for all", "two prefixes"],
)
def test_names(warned, saved, strict, expected, missing):
    net = Affine(0)
    assert load_param_into_net(net, {k: full(v) for k, v in saved.items()}, strict) == missing
    assert values(net) == expected
    assert all(name in warned[-1] for name in missing)


def test_a_wrapped_network_loads_into_a_bare_one(path):
    save_checkpoint(Wrapper(Affine(3)), path)
    net = Affine(0)
    assert list(load_checkpoint(path, net)) == ["body.scale", "body.shift"]
    assert values(net) == [3, 3]


@pytest.mark.parametrize(
    ("dtype", "saved"),
    [
        ("float16", full(3, "float64")),
        ("float32", full(3, "bfloat16")),
        ("int32", full(3, "int64")),
        ("float32", full(3, shape=(2, 3, 1, 1))),
    ],
)
def test_what_is_converted(dtype, saved):
    net = Affine(0, dtype)
    load_param_into_net(net, {"shift": saved})
    assert (values(net), net.shift.dtype.name, net.shift.shape) == ([0, 3], dtype, (2, 3))


@pytest.mark.parametrize(
    ("saved", "strict", "message"),
    [
        (full(2, shape=(3, 2)), False, r"has shape \(3, 2\); expected \(2, 3\)"),
        (full(2, shape=(3, 2, 1)), False, "has shape"),
        (full(2, shape=(1, 2, 3)), False, "has shape"),
        (full(2, shape=()), False, "has shape"),
        (full(2, "int32"), False, "is Int32; expected Float32"),
        (full(2, "float16"), True, "is Float16; expected Float32"),
    ],
)
def test_a_mismatch_is_named_and_loads_nothing(saved, strict, message):
    net = Affine(0)
    with pytest.raises(RuntimeError, match=f"'shift' {message}"):
        load_param_into_net(net, {"scale": full(1), "shift": saved}, strict)
    assert values(net) == [0, 0]


def test_a_truncated_file_loads_nothing(path):
    save_checkpoint(Affine(1), path)
    path.write_bytes(path.read_bytes()[:-1])
    net = Affine(0)
    with pytest.raises(ValueError, match="truncated"):
        load_checkpoint(path, net)
    assert values(net) == [0, 0]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"filter_prefix": "fc"}, ["fc1.w", "conv.w"]),
        ({"filter_prefix": "fc."}, ["fc1.w", "conv.w"]),
        ({"filter_prefix": ["fc.w", "conv"]}, ["fc.b", "fc1.w"]),
        ({"filter_prefix": ""}, ["fc.w", "fc.b", "fc1.w", "conv.w"]),
        ({"specify_prefix": ("fc", "conv"), "filter_prefix": "fc.b"}, ["fc.w", "conv.w"]),
        ({"choice_func": lambda name: name.endswith("b")}, ["fc.b"]),
    ],
)
def test_filters(path, options, kept):
    save_checkpoint(dict.fromkeys(["fc.w", "fc.b", "fc1.w", "conv.w"], 1), path)
    assert list(load_checkpoint(path, **options)) == kept


def test_warnings(path, warned):
    save_checkpoint({"step": 1}, path, append_dict={"step": 2})
    assert int(load_checkpoint(path, crc_check=True)["step"]) == 2
    assert "two values are named 'step'" in warned[0]
    assert warned[1:] == [f"{path} has no checksum to check."]


@pytest.mark.parametrize(
    ("function", "wrong", "kind", "message"),
    [
        (save_checkpoint, {"save_obj": 3}, TypeError, "'save_obj' is 3; expected Cell or"),
        (save_checkpoint, {"save_obj": [{"name": "w"}]}, TypeError, r"'save_obj\[0\]' is"),
        (save_checkpoint, {"ckpt_file_name": None}, TypeError, "'ckpt_file_name' is None"),
        (save_checkpoint, {"async_save": 1}, TypeError, "'async_save' is 1; expected bool"),
        (save_checkpoint, {"append_dict": {1: 1}}, TypeError, "a name is 1; expected str"),
        (save_checkpoint, {"append_dict": {"a": None}}, TypeError, "the value of 'a' is None"),
        (save_checkpoint, {"enc_key": b"key"}, NotImplementedError, "'enc_key'.*encryption"),
        (load_checkpoint, {"dec_key": b"key"}, NotImplementedError, "'dec_key'.*encryption"),
        (load_checkpoint, {"ckpt_file_name": "a.pt"}, ValueError, "a.pt: the suffix is '.pt'"),
        (load_checkpoint, {"ckpt_file_name": "a.ckpt"}, ValueError, "a.ckpt: there is no such"),
        (load_checkpoint, {"net": "net"}, TypeError, "'net' is 'net'; expected Cell"),
        (load_checkpoint, {"choice_func": 1}, TypeError, "'choice_func' is 1; expected Callable"),
        (load_checkpoint, {"filter_prefix": []}, ValueError, "'filter_prefix' is empty"),
        (load_checkpoint, {"filter_prefix": [1]}, TypeError, "an item of 'filter_prefix' is 1"),
        (load_checkpoint, {"filter_prefix": "step"}, ValueError, ".*every name is filtered out"),
        (load_param_into_net, {"net": None}, TypeError, "'net' is None; expected Cell"),
        (load_param_into_net, {"parameter_dict": []}, TypeError, "'parameter_dict' is"),
        (load_param_into_net, {"parameter_dict": {"a": 1}}, TypeError, "the value of 'a' is 1"),
    ],
)
def test_wrong_arguments(path, function, wrong, kind, message):
    save_checkpoint({"step": 1}, path)
    right = {
        save_checkpoint: {"save_obj": [], "ckpt_file_name": path},
        load_checkpoint: {"ckpt_file_name": path},
        load_param_into_net: {"net": Affine(0), "parameter_dict": {}},
    }
    with pytest.raises(kind, match=f"{function.__name__}: {message}"):
        function(**right[function] | wrong)
    assert list(load_checkpoint(path)) == ["step"]
