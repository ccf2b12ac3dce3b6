// A stand-in for libcublas. It computes from the arguments as NVIDIA documents them, and refuses
// what the real one refuses, and also what it does not model.

#include <map>

#include "elements.h"

namespace porcini::cuda {

struct cublasContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
  cublasMath_t math = 0;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

namespace {

using fake::Complex;
using fake::Element;

constexpr cublasStatus_t not_initialized = 1;
constexpr cublasStatus_t invalid_value = 7;
constexpr cublasStatus_t execution_failed = 13;
constexpr cublasStatus_t not_supported = 15;

struct Arithmetic {
  Element element;
  /// Of alpha and beta.
  Element scale;
};

/// By the type of all three matrices, and the compute type.
const std::map<std::pair<cudaDataType, cublasComputeType_t>, Arithmetic> supported{
    {{CUDA_R_16F, CUBLAS_COMPUTE_32F}, {Element::f16, Element::f32}},
    {{CUDA_R_16BF, CUBLAS_COMPUTE_32F}, {Element::bf16, Element::f32}},
    {{CUDA_R_32F, CUBLAS_COMPUTE_32F}, {Element::f32, Element::f32}},
    {{CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32}, {Element::f32, Element::f32}},
    {{CUDA_R_64F, CUBLAS_COMPUTE_64F}, {Element::f64, Element::f64}},
    {{CUDA_C_32F, CUBLAS_COMPUTE_32F}, {Element::c64, Element::c64}},
    {{CUDA_C_64F, CUBLAS_COMPUTE_64F}, {Element::c128, Element::c128}}};

/// Of row-major (count, m, k) and (count, k, n).
std::vector<Complex> products(const std::vector<Complex>& a, const std::vector<Complex>& b,
                              int64_t m, int64_t n, int64_t k, bool is_real) {
  const int64_t rows = std::ssize(a) / k;
  std::vector<Complex> c(rows * n);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t term = 0; term < k; ++term) {
      const Complex left = a[row * k + term];
      const Complex* right = &b[(row / m * k + term) * n];
      for (int64_t j = 0; j < n; ++j) {
        c[row * n + j] += is_real ? left.real() * right[j].real() : left * right[j];
      }
    }
  }
  return c;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
    case not_initialized: return "CUBLAS_STATUS_NOT_INITIALIZED";
    case invalid_value: return "CUBLAS_STATUS_INVALID_VALUE";
    case not_supported: return "CUBLAS_STATUS_NOT_SUPPORTED";
    default: return "CUBLAS_STATUS_EXECUTION_FAILED";
  }
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  size_t bytes = 0;
  if (cuMemGetInfo_v2(&bytes, &bytes) != CUDA_SUCCESS) return not_initialized;  // No context.
  *handle = new cublasContext();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  handle->math = math;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream) {
  handle->stream = stream;
  handle->workspace = nullptr;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t bytes) {
  if (std::bit_cast<uint64_t>(workspace) % 256 != 0) return invalid_value;
  handle->workspace = workspace;
  handle->workspace_bytes = bytes;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int64_t m,
    int64_t n, int64_t k, const void* alpha, const void* a, cudaDataType a_type, int64_t lda,
    long long a_stride, const void* b, cudaDataType b_type, int64_t ldb, long long b_stride,
    const void* beta, void* c, cudaDataType c_type, int64_t ldc, long long c_stride, int64_t count,
    cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  if (lda < (a_operation == CUBLAS_OP_N ? m : k) || ldb < (b_operation == CUBLAS_OP_N ? k : n) ||
      ldc < m || (count > 1 && c_stride < ldc * (n - 1) + m)) {
    return invalid_value;
  }
  const auto found = supported.find({c_type, compute});
  const bool is_modelled = std::min({m, n, k, count}) > 0 && std::min(a_stride, b_stride) >= 0 &&
                           std::max(a_operation, b_operation) <= CUBLAS_OP_T &&
                           algorithm == CUBLAS_GEMM_DEFAULT && handle->workspace != nullptr &&
                           handle->math == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if (found == supported.end() || a_type != c_type || b_type != c_type || !is_modelled) {
    return not_supported;
  }

  const Arithmetic types = found->second;
  // Columns are dense, before the operation.
  const auto matrices = [&](const void* first, cublasOperation_t operation, int64_t rows,
                            int64_t columns, int64_t leading, int64_t stride) -> fake::Tensor {
    const bool is_plain = operation == CUBLAS_OP_N;
    return {types.element,
            first,
            {count, rows, columns},
            {stride, is_plain ? 1 : leading, is_plain ? leading : 1}};
  };
  const fake::Tensor left = matrices(a, a_operation, m, k, lda, a_stride);
  const fake::Tensor right = matrices(b, b_operation, k, n, ldb, b_stride);
  const fake::Tensor result = matrices(c, CUBLAS_OP_N, m, n, ldc, c_stride);
  const CUresult status =
      fake::enqueue(handle->stream, [=, own = *handle, alpha = fake::read(types.scale, alpha, 0),
                                     beta = fake::read(types.scale, beta, 0)] {
        fake::reach(own.workspace, own.workspace_bytes, true);
        std::vector<Complex> x = left.load();
        std::vector<Complex> y = right.load();
        if (compute == CUBLAS_COMPUTE_32F_FAST_TF32) {
          fake::cut_to_tf32(x);
          fake::cut_to_tf32(y);
        }
        result.blend(alpha, products(x, y, m, n, k, types.element < Element::c64), beta);
      });
  return status == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : execution_failed;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
