"""RowTensor, COOTensor and CSRTensor, against SciPy, in and out of graphs and gradients."""

import pickle

import numpy as np
import pytest
from support import assert_same, f32, ramp, sample

import mindspore as ms
from mindspore import COOTensor, CSRTensor, RowTensor, Tensor, nn, ops

MATRIX = np.where(sample((4, 5), seed=1) > 0, sample((4, 5)), 0)
KINDS = {
    "coo": lambda: Tensor(MATRIX).to_coo(),
    "csr": lambda: Tensor(MATRIX).to_csr(),
    "rows": lambda: RowTensor(Tensor([3, 0, 2, 1]), Tensor(MATRIX[[3, 0, 2, 1]]), (4, 5)),
}

pytestmark = pytest.mark.usefixtures("mode")


@pytest.fixture(params=KINDS)
def matrix(request):
    return KINDS[request.param]()


class Doubling(nn.Cell):
    def construct(self, x):
        *places, values, shape = x.to_tuple()
        return type(x)(*places, values * 2, shape)


def test_a_sparse_tensor_passes_through_a_cell(matrix):
    got = pickle.loads(pickle.dumps(Doubling()(matrix)))
    assert (type(got), got.shape, got.dtype, got.ndim) == (type(matrix), (4, 5), ms.float32, 2)
    assert_same(got.abs().to_dense(), abs(2 * MATRIX))


def test_its_gradient_has_its_kind_and_its_places(matrix):
    got = ops.grad(lambda x: x.to_dense() ** 2)(matrix)
    assert type(got) is type(matrix)
    assert_same(got.to_dense(), 2 * MATRIX)
    assert_same(ops.grad(Doubling(), sens_param=True)(matrix, matrix).to_dense(), 2 * MATRIX)


def test_a_bprop_may_give_a_row_tensor():
    class Lookup(nn.Cell):
        def construct(self, table):
            return table[[2, 2]]

        def bprop(self, table, out, dout):
            return (RowTensor(Tensor([2, 2]), dout, table.shape),)

    assert_same(ops.grad(Lookup())(Tensor(ramp(3, 1))), f32([[0], [0], [2]]))


def test_conversions_agree_with_scipy():
    sparse = pytest.importorskip("scipy.sparse")
    at, entries = np.random.default_rng(0).integers(4, size=(12, 2)), ramp(12)
    want = sparse.coo_matrix((entries, tuple(at.T)), (4, 5))
    coo = COOTensor(Tensor(at), Tensor(entries), (4, 5))
    for each in coo, coo.to_csr(), coo.to_csr().to_coo():
        assert_same(each.to_dense(), want.toarray())
    got, want = coo.coalesce().to_csr().to_tuple(), want.tocsr()
    for pair in zip(got[:3], (want.indptr, want.indices, want.data), strict=True):
        np.testing.assert_array_equal(*pair)


def test_arithmetic_keeps_the_places():
    scales = 2 ** ramp(4, 1)
    got = ms.ms_function(lambda x, y: y * x * 3 / Tensor(scales[1]))(KINDS["csr"](), Tensor(scales))
    assert_same(got.to_dense(), scales * MATRIX * 1.5)


@pytest.mark.parametrize(
    ("error", "kind", "parts", "given"),
    [
        (ValueError, COOTensor, ([[0, 5]], [1.0], (4, 5)), "out of range"),
        (ValueError, COOTensor, ([[0, 1]], [1.0, 2.0], (4, 5)), r"shape \(2,\)"),
        (TypeError, COOTensor, ([[0.0, 1.0]], [1.0], (4, 5)), "Float32"),
        (ValueError, CSRTensor, ([0, 1], [0], [1.0], (4, 5)), "'indptr' has shape"),
        (ValueError, CSRTensor, ([0, 1], [0], [1.0], (1, 0)), "'shape' is"),
        (TypeError, RowTensor, ([0], [[1.0]], (4, 5)), r"'values' \(1, 1\)"),
    ],
)
def test_parts_that_do_not_fit(error, kind, parts, given):
    with pytest.raises(error, match=f"{kind.__name__}: .*{given}"):
        kind(*map(Tensor, parts[:-1]), parts[-1])
