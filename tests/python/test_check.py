"""`porcini check`. The names with "nope" in them are the ones that will never exist."""

import re
import sys
import types

import pytest
from support import python

from porcini._check import check

PROGRAMS = {
    "import mindspore as ms, mindspore.nn as nn; nn.Cell, ms.float32.nope, ms.dataset.config": "",
    "import mindspore.nn; mindspore.nn.Nope().x, mindspore.ops.Add": "1 nn.Nope",
    "from mindspore.ops import operations as P\nP.Nope.shard\nP.Nope": "2 ops.operations.Nope",
    "import mindspore.ops.operations._grad_ops as G; G.Nope": "1 ops.operations._grad_ops.Nope",
    "from mindspore.nn import (Cell,\n Nope as N)\nN()": "2 nn.Nope",
    "from mindspore.nope import a, b\na.c": "1 nope.a, 1 nope.b",
    "import mindspore.nope.deep as d\nd.x": "1 nope.deep",
    "import mindspore.Tensor": "1 Tensor",
    "from mindspore import Tensor; Tensor.sum, Tensor.nope": "1 Tensor.nope",
    "from mindspore import nn; nn.Cell.construct; nn.nope = 1": "",
    "import mindspore as ms; P = ms.ops\nP.Nope": "2 ops.Nope",
    "from mindspore.nn import *\nCell, len, later, Nope\nlater = 1": "2 nn.Nope",
    "from mindspore import *\nops.Nope": "2 ops.Nope",
    "from mindspore.nn import *\nfrom other import *\nNope": "",
    "from .mindspore import nope; import mindspore_hub.nope; import torch.nn as nn; nn.Nope": "",
    "def f():\n return nn.Nope\nfrom mindspore import nn": "2 nn.Nope",
    "def f():\n from mindspore import nn\ndef g():\n nn.Nope": "",
    "from mindspore import nn\ndef f(nn, x=nn.Nope): nn.other\nlambda nn: nn.other": "2 nn.Nope",
    "import mindspore.dataset as ds\ndef f():\n ds = ds.Nope()\n ds.other": "3 dataset.Nope",
    "from mindspore import nn\n[nn.other for nn in nn.nope]\nnn.Nope": "2 nn.nope, 3 nn.Nope",
    "from mindspore import nn\nclass A(nn.B):\n nn = 1\n def f(): nn.Nope": "2 nn.B, 4 nn.Nope",
}


@pytest.mark.parametrize(("program", "expected"), PROGRAMS.items())
def test_what_is_missing(tmp_path, capsys, program, expected):
    (tmp_path / "a.py").write_text(program)
    status = check([tmp_path / "a.py"])
    found = re.findall(r"a\.py:(\d+): mindspore\.(\S+) is missing", capsys.readouterr().out)
    assert (", ".join(map(" ".join, found)), status) == (expected, 1 if expected else 0)


def test_names_that_only_refuse(tmp_path, capsys, monkeypatch):
    class Later:
        def __init__(self):
            raise NotImplementedError

    def partly(x):
        if x:
            raise NotImplementedError

    module = types.ModuleType("mindspore.planned")
    vars(module).update(Later=Later, later=Later.__init__, partly=partly)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    (tmp_path / "a.py").write_text("from mindspore.planned import Later, later, partly")
    assert check([tmp_path]) == 1
    assert re.findall(r"(\w+) is not implemented", capsys.readouterr().out) == ["Later", "later"]


def test_a_folder_is_read_to_its_end_and_never_run(tmp_path):
    lacking = b"import mindspore.nope\n"
    files = {
        "broken.py": b"\ndef (",
        "binary.py": b"\xff\0",
        "deep.py": b"x" + b".y" * 5000,
        "src/old.py": b"# coding: latin-1\n" + lacking + b"print('\xe9 \\d ran')",
        "notes.txt": lacking,
        ".hidden/a.py": lacking,
        "env/a.py": lacking,
        "env/pyvenv.cfg": b"",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    done = python("-m", "porcini", "check", tmp_path / "absent.py", tmp_path)
    assert done.returncode == 2
    assert done.stdout.splitlines() == [
        f"{tmp_path}/src/old.py:2: mindspore.nope is missing",
        "Files read: 1. Not read: 4. Names that Porcini lacks: 1.",
    ]
    unread = re.findall(r"(\w+)\.py\S* cannot be read", done.stderr)
    assert unread == ["absent", "binary", "broken", "deep"]
    assert "broken.py:2: " in done.stderr
