"""The `porcini` command, and a machine without a GPU."""

import os

import pytest
from support import output_of, python

import porcini
from porcini import _devices


def command(*arguments, **environment):
    return python("-m", "porcini", *arguments, **environment)


def test_version():
    assert command("--version").stdout == f"porcini {porcini.__version__}\n"


def test_synchronize_may_be_what_starts_the_device():
    assert python("-c", "import porcini; porcini.synchronize()").returncode == 0


def test_run_behaves_as_python_does_with_numpys_old_names(tmp_path):
    (tmp_path / "neighbour.py").write_text("STATUS = 3")
    script = tmp_path / "old.py"
    script.write_text(
        "import sys, neighbour, numpy as np, mindspore\n"
        "print(__name__, sys.argv[1:], mindspore.Tensor(np.ones(1, np.int)))\n"
        "sys.exit(neighbour.STATUS)"
    )
    done = command("run", script, "--help", "x")
    assert (done.returncode, done.stdout) == (3, "__main__ ['--help', 'x'] [1]\n")


def test_run_lets_an_array_of_one_element_be_a_number(tmp_path):
    script = tmp_path / "old.py"
    script.write_text(
        "import numpy as np\n"
        "loss, losses = np.full((1, 1), 2.5), np.zeros(2)\n"
        "losses[0] = loss[0]\n"
        "print(float(loss), int(loss), '%.2f' % loss, float(np.array(1)), losses, loss.shape)\n"
        "float(losses)"
    )
    done = command("run", script)
    assert done.stdout == "2.5 2 2.50 1.0 [2.5 0. ] (1, 1)\n"
    assert done.stderr.splitlines()[-1].startswith("TypeError")


@pytest.mark.parametrize(
    ("source", "error"), [("1 / 0", "ZeroDivisionError"), ("1 /", "SyntaxError")]
)
def test_run_shows_only_the_scripts_frames(tmp_path, source, error):
    script = tmp_path / "broken.py"
    script.write_text(source)
    done = command("run", script)
    assert (done.returncode, done.stderr.count("File ")) == (1, 1)
    assert f'File "{script}", line 1' in done.stderr
    assert error in done.stderr


def test_run_without_the_script(tmp_path):
    done = command("run", tmp_path / "absent.py")
    assert done.returncode == 2
    assert "there is no file" in done.stderr


def test_importing_mindspore_leaves_numpy_alone():
    assert output_of("import mindspore, numpy; print('float' in vars(numpy))") == "False\n"


def test_doctor():
    done = command("doctor", OMP_NUM_THREADS="3")
    findings = dict(map(str.strip, (line[:18], line[18:])) for line in done.stdout.splitlines())
    assert done.returncode == 0
    assert findings["threads"].startswith("3 ")
    assert findings["mindspore package"] == "Porcini's own"
    assert findings["instruction set"]
    assert findings["GPU"].startswith("none: ") == (not _devices.gpus().devices)


@pytest.mark.parametrize(
    ("path", "text", "finding"),
    [
        ("mindspore/__init__.py", "raise ImportError", "is not Porcini's"),
        (
            "mindspore_gpu-1.7.0.dist-info/METADATA",
            "Name: mindspore-gpu\nVersion: 1.7.0",
            "pip uninstall mindspore-gpu",
        ),
    ],
    ids=["overwritten", "installed beside"],
)
def test_doctor_finds_mindspore_itself(tmp_path, path, text, finding):
    (tmp_path / path).parent.mkdir()
    (tmp_path / path).write_text(text)
    folders = filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])
    done = command("doctor", PYTHONPATH=os.pathsep.join(folders))
    assert done.returncode == 1
    assert finding in done.stdout


@pytest.fixture
def without_gpu():
    if _devices.gpus().devices:
        pytest.skip("there is a GPU")


@pytest.mark.usefixtures("without_gpu")
def test_asking_for_a_gpu_warns_once_and_runs_on_the_cpu():
    program = """
from mindspore import Tensor, context
print(context.get_context("device_target"))
for target in "GPU", "Ascend":
    context.set_context(device_target=target, device_id=5)
    print(context.get_context("device_target"), Tensor(1) + 1)
"""
    done = python("-W", "always", "-c", program)
    assert done.stdout == "CPU\nGPU 2\nAscend 2\n"
    assert done.stderr.count("Running on the CPU instead") == 1
    assert done.stderr.startswith("<string>:5: RuntimeWarning: No GPU can be used")


@pytest.mark.usefixtures("without_gpu")
@pytest.mark.parametrize("statement", ["ms.set_context(device_target='GPU')", "ms.Tensor(1) + 1"])
def test_a_required_gpu_that_is_missing_raises(statement):
    done = python("-c", f"import mindspore as ms; {statement}", PORCINI_REQUIRE_GPU="1")
    assert "RuntimeError: " in done.stderr
    assert "PORCINI_REQUIRE_GPU=1 forbids" in done.stderr


def test_the_cpu_can_be_chosen_where_a_gpu_is_required():
    program = "import mindspore as ms; ms.set_context(device_target='CPU'); print(ms.Tensor(1) + 1)"
    assert output_of(program, PORCINI_REQUIRE_GPU="1") == "2\n"
