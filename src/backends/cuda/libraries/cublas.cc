#include "backends/cuda/libraries/cublas.h"

#include <complex>

#include "backends/cuda/libraries/tf32.h"
#include "backends/cuda/routines/products.h"
#include "core/error.h"

namespace porcini::cuda {
namespace {

/// What NVIDIA advises for Hopper and later.
constexpr int64_t workspace_bytes = 32 << 20;

/// A complex number starts with its real part, so these serve for real dtypes too.
template <class T, int Value>
constexpr std::complex<T> factor = Value;

cudaDataType data_type(DType dtype) {
  switch (dtype) {
    case DType::f16: return CUDA_R_16F;
    case DType::bf16: return CUDA_R_16BF;
    case DType::f32: return CUDA_R_32F;
    case DType::f64: return CUDA_R_64F;
    case DType::c64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

/// An operand's transposes, for a library whose matrices have dense columns.
struct Transposes {
  cublasOperation_t operation;
  int64_t leading;
  int64_t spacing;

  explicit Transposes(const RoutineCall::Operand& operand)
      : spacing(matrix_spacing(operand.type.shape, operand.strides).value_or(0)) {
    const auto extents = operand.type.shape.rbegin();
    const auto strides = operand.strides.rbegin();
    // The stride of an axis of extent 1 means nothing.
    const bool has_dense_rows =
        (extents[0] == 1 || strides[0] == 1) && (extents[1] == 1 || strides[1] >= extents[0]);
    const int across = has_dense_rows ? 1 : 0;
    operation = has_dense_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
    leading = extents[across] == 1 ? extents[1 - across] : strides[across];
  }
};

}  // namespace

template <class Signature, class... Arguments>
void Cublas::call(const Function<Signature>& function, Arguments... arguments) const {
  if (const cublasStatus_t status = function(arguments...); status != CUBLAS_STATUS_SUCCESS) {
    fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorKind::memory : ErrorKind::runtime,
         function.name, " failed with ", status_name(status));
  }
}

Blas::Blas(const Context& context, const LibrarySearch& search)
    : context_(context), cublas_{search.cublas()}, workspace_(context.allocate(workspace_bytes)) {
  context.enter();
  cublas_.call(cublas_.create, &handle_);
  cublas_.call(cublas_.set_math, handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

// The transpose of the result is the product of the operands' transposes, in the other order.
Runner Blas::runner(const RoutineCall& call) {
  const Transposes a(call.inputs[0]);
  const Transposes b(call.inputs[1]);
  const TensorType& result = call.results[0].type;
  const int64_t rows = result.shape.rbegin()[1];
  const int64_t columns = result.shape.back();
  const int64_t terms = call.inputs[0].type.shape.back();
  const int64_t count = element_count(result.shape) / (rows * columns);
  const cudaDataType type = data_type(result.dtype);
  const bool is_double = real_part(result.dtype) == DType::f64;
  const void* one = is_double ? static_cast<const void*>(&factor<double, 1>) : &factor<float, 1>;
  const void* zero = &factor<double, 0>;

  return [=, this](Buffers buffers) {
    cublasComputeType_t arithmetic = is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    if (type == CUDA_R_32F && allows_tf32.in_matmul) arithmetic = CUBLAS_COMPUTE_32F_FAST_TF32;
    context_.enter();
    const std::lock_guard lock(mutex_);
    // To set the stream is to unset the workspace. Without one, cuBLAS allocates during a capture.
    cublas_.call(cublas_.set_stream, handle_, context_.stream());
    cublas_.call(cublas_.set_workspace, handle_, workspace_->data(), workspace_bytes);
    cublas_.call(cublas_.multiply, handle_, b.operation, a.operation, columns, rows, terms, one,
                 buffers.at[1], type, b.leading, b.spacing, buffers.at[0], type, a.leading,
                 a.spacing, zero, buffers.at[2], type, columns, rows * columns, count, arithmetic,
                 CUBLAS_GEMM_DEFAULT);
  };
}

}  // namespace porcini::cuda
