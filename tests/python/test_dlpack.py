"""Tensors cross to and from other libraries in their own memory."""

import gc
import importlib.util
import weakref

import numpy as np
import pytest
from support import ALL, assert_same, output_of, ramp, sample

from mindspore import Parameter, Tensor, ms_function


def address(tensor):
    return tensor.asnumpy().ctypes.data


@pytest.mark.parametrize("shape", [(), (0, 2), (3, 50)])
@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("library", ["numpy", "torch", "mindspore"])
def test_there_and_back(library, dtype, shape):
    if (library, dtype) == ("numpy", "bfloat16"):
        pytest.skip("NumPy has no bfloat16")
    module = pytest.importorskip(library)
    ours = Tensor(sample(shape, dtype))
    theirs = (Tensor if library == "mindspore" else module).from_dlpack(ours)
    assert tuple(theirs.shape) == shape
    assert str(theirs.dtype).lower().removeprefix("torch.") == dtype
    again = Tensor.from_dlpack(theirs)
    assert_same(again.asnumpy(), sample(shape, dtype))
    assert not ours.size or address(again) == address(ours)


def test_jax_shares_memory_both_ways():
    if importlib.util.find_spec("jax") is None:
        pytest.skip("JAX is not installed")
    # Its threads would outlive the test, and warn at every later fork.
    program = """
        import jax, numpy as np, mindspore as ms
        ours, theirs = ms.Tensor(np.ones(99, np.float32)) + 1, jax.numpy.arange(99.0)
        taken, given = jax.dlpack.from_dlpack(ours), ms.Tensor.from_dlpack(theirs)
        print(taken.unsafe_buffer_pointer() == ours.asnumpy().ctypes.data, taken.sum())
        print(theirs.unsafe_buffer_pointer() == given.asnumpy().ctypes.data, given.sum())
    """
    assert output_of(program, JAX_PLATFORMS="cpu") == "True 198.0\nTrue 4851.0\n"


def test_writes_show_on_both_sides_and_not_in_earlier_results():
    ours = Parameter(ramp(4))
    reshaped = ours.reshape(2, 2)
    doubled = ms_function(lambda x: x * ours)
    assert_same(doubled(Tensor(2.0)).asnumpy(), ramp(4) * 2)
    theirs = np.from_dlpack(ours)
    theirs[0], ours[1] = 7, 8
    assert theirs.tolist() == ours.asnumpy().tolist() == [7, 8, 2, 3]
    assert_same(doubled(Tensor(2.0)).asnumpy(), theirs * 2)
    assert_same(reshaped.asnumpy(), ramp(2, 2))


def test_memory_lives_as_long_as_its_last_user():
    array = ramp(1000)
    alive = weakref.ref(array)
    theirs = np.from_dlpack(Tensor.from_dlpack(array))
    del array
    gc.collect()
    assert alive() is not None
    assert_same(theirs, ramp(1000))
    del theirs
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("view", [np.transpose, np.flip, lambda x: np.broadcast_to(x, (2, 2, 3))])
def test_a_strided_or_read_only_array_is_copied(view):
    array = ramp(2, 3)
    tensor = Tensor.from_dlpack(view(array))
    assert_same(tensor.asnumpy(), view(array))
    assert not np.shares_memory(tensor.asnumpy(), array)


def test_a_copy_on_request_and_a_transposed_tensor():
    tensor = Tensor(ramp(2, 3)).T
    assert_same(np.from_dlpack(tensor), ramp(2, 3).T)
    assert np.shares_memory(np.asarray(tensor), np.from_dlpack(tensor))
    assert not np.shares_memory(np.asarray(tensor), np.from_dlpack(tensor, copy=True))


def test_a_capsule_is_used_once():
    capsule = Tensor(ramp(3)).__dlpack__()
    assert_same(Tensor.from_dlpack(capsule).asnumpy(), ramp(3))
    for wrong in capsule, [1], None, np.datetime64(0, "s"):
        with pytest.raises(TypeError, match="expected an object with __dlpack__"):
            Tensor.from_dlpack(wrong)


def test_what_cannot_cross():
    with pytest.raises(TypeError, match="library refuses"):
        Tensor.from_dlpack(np.array(["a"]))
    with pytest.raises(ValueError, match="the rank is 200"):
        Tensor(1).reshape((1,) * 200).__dlpack__()
