"""Who sees a write."""

import numpy as np
import pytest
from support import assert_same, f32, ramp, run

from mindspore import Parameter, Tensor, ms_function, ops

DERIVED = {
    "constructor": Tensor,
    "parameter": Parameter,
    "copy": Tensor.copy,
    "reshape": lambda x: x.reshape(2, 2),
    "transpose": lambda x: x.T,
    "same dtype": lambda x: x.astype(x.dtype),
    "concat": lambda x: ops.concat([x]),
    "unstack": lambda x: ops.unstack(x[None])[0],
    "list index": lambda x: x[[0, 1]],
    "graph": ms_function(lambda x: x),
}


def by_item(tensor):
    tensor[0] = -1


def by_numpy(tensor):
    tensor.asnumpy()[0] = -1


@pytest.mark.parametrize("write", [by_item, by_numpy])
@pytest.mark.parametrize("make", [Tensor, Tensor.from_numpy], ids=["copied", "from_numpy"])
@pytest.mark.parametrize("name", DERIVED)
def test_a_result_and_its_input_never_see_each_others_writes(name, make, write):
    for written in range(2):
        x = make(ramp(2, 2))
        pair = x, DERIVED[name](x)
        write(pair[written])
        assert pair[written][0].asnumpy().tolist() == [-1, -1]
        assert pair[1 - written].asnumpy().min() == 0


def test_the_constructor_copies_an_array():
    array = ramp(3)
    x = Tensor(array)
    array[0] = 9
    assert_same(x, ramp(3))


@pytest.mark.parametrize("size", [4, 1 << 17])
def test_from_numpy_and_asnumpy_share_memory_both_ways(size):
    array, fresh = ramp(size), Tensor(ramp(size)) + 0
    for x, shared in (Tensor.from_numpy(array), array), (fresh, fresh.asnumpy()):
        assert float((x + 1)[0]) == 1
        shared[0] = 7
        x[1:3] = 8
        x[[3]] = 9
        assert (x + 1).asnumpy()[:4].tolist() == [8, 9, 9, 10]
        assert shared[:4].tolist() == [7, 8, 8, 9]


def test_augmented_assignment_rebinds_the_name_and_item_assignment_shows_through():
    def program(x):
        x = rebound = alias = x + 0
        rebound *= 2
        x[0] = 9
        return alias, rebound

    assert_same(run(program, ramp(3)), (f32([9, 1, 2]), f32([0, 2, 4])))


def test_a_write_to_a_block_reaches_the_tensor_that_it_came_from():
    def program(x):
        x = x + 0
        row = x[1:][0]
        x[1, 0] = 7
        row[2] = 8
        x[0][1] += 8
        return x

    assert_same(run(program, ramp(2, 3)), f32([[0, 9, 2], [7, 4, 8]]))


def test_a_block_that_is_assigned_to_itself():
    def program(x):
        row = x[1]
        row[::-1] = row
        return x

    assert_same(run(program, ramp(2, 3)), f32([[0, 1, 2], [5, 4, 3]]))


@pytest.mark.parametrize("size", [5, 100001])
@pytest.mark.parametrize(
    ("to", "source"),
    [np.s_[1:, :-1], np.s_[:-1, 1:], np.s_[::-1, :]],
    ids=["up", "down", "reverse"],
)
def test_an_overlapping_assignment_reads_the_old_values(to, source, size):
    def shift(x):
        x[to] = x[source]
        return x

    want = shift(ramp(size))
    assert_same(run(shift, ramp(size)), want)

    array = ramp(size)
    Tensor.from_numpy(array)[to] = Tensor.from_numpy(array[source])
    assert_same(array, want)


def test_a_graph_never_changes_its_callers_input_or_a_constant():
    x, constant = Tensor(ramp(2)), Tensor(ramp(2))

    @ms_function
    def program(x):
        x[0] = 5
        constant[1] += 1
        return x + constant

    for _ in range(2):
        assert_same(program(x), f32([5, 3]))
    assert_same((x, constant), (ramp(2), ramp(2)))


def test_a_constant_that_changes_between_two_uses():
    def program(x):
        constant = Tensor([1.0])
        before = x + constant
        constant.assign_value(Tensor([2.0, 3.0]))
        return before, x + constant

    assert_same(run(program, ramp(2)), (f32([1, 2]), f32([2, 4])))


def test_results_are_separate_from_each_other_and_from_later_calls():
    constant = Tensor(ramp(2))
    program = ms_function(lambda x: (*[x + 1] * 2, constant))
    first = program(Tensor(ramp(2)))
    for result in first[0], first[2], *program(Tensor(ramp(2))):
        result.asnumpy()[:] = -1
    assert_same(first[1], f32([1, 2]))
    assert_same(program(Tensor(ramp(2))), (f32([1, 2]), f32([1, 2]), ramp(2)))


def test_assign_value_and_set_dtype_keep_the_object():
    x = alias = Tensor(ramp(2))
    x.assign_value(Tensor([1, 2, 3]))
    x.set_dtype(np.float32)
    assert_same(alias, f32([1, 2, 3]))
