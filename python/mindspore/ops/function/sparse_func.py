"""Functions of sparse tensors."""

from operator import attrgetter

from mindspore.common._checks import require_tensors, require_type
from mindspore.common.sparse_tensor import COOTensor, CSRTensor, RowTensor
from mindspore.common.tensor import Tensor
from mindspore.ops import operations as P  # noqa: N812
from mindspore.ops.function._forwarding import configured, function_of

csr_mul = function_of("CSRMul", "x y")
csr_div = function_of("CSRDiv", "x y")
csr_mv = function_of("CSRMV", "csr_tensor dense")
csr_reduce_sum = function_of("CSRReduceSum", "csr_tensor axis")
csr_gather = P.CSRGather()
csr2coo = P.CSR2COO()
coo2csr = P.COO2CSR()

make_row_tensor = RowTensor
make_coo_tensor = make_sparse_tensor = COOTensor
make_csr_tensor = CSRTensor
row_tensor_get_indices = coo_tensor_get_indices = csr_tensor_get_indices = attrgetter("indices")
row_tensor_get_values = coo_tensor_get_values = csr_tensor_get_values = attrgetter("values")
row_tensor_get_dense_shape = attrgetter("dense_shape")
coo_tensor_get_dense_shape = csr_tensor_get_dense_shape = attrgetter("shape")
csr_tensor_get_indptr = attrgetter("indptr")
csr_to_dense = CSRTensor.to_dense


def dense_to_sparse_coo(tensor: Tensor) -> COOTensor:
    """The elements that are not zero, with int32 coordinates."""
    require_tensors("dense_to_sparse_coo", tensor=tensor)
    indices = configured("NonZero")(tensor).astype("int32")
    return COOTensor(indices, configured("GatherNd")(tensor, indices), tensor.shape)


def dense_to_sparse_csr(tensor: Tensor) -> CSRTensor:
    """The elements of a matrix that are not zero."""
    return dense_to_sparse_coo(tensor).to_csr()


def csr_to_coo(tensor: CSRTensor) -> COOTensor:
    """The same entries, each with both of its coordinates."""
    require_type("csr_to_coo", CSRTensor, "a CSRTensor", tensor=tensor)
    return tensor.to_coo()
