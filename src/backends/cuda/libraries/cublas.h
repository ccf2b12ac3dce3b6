#pragma once

#include <mutex>

#include "backends/cuda/libraries/api.h"
#include "backends/cuda/libraries/search.h"
#include "backends/cuda/routines/kernels.h"

namespace porcini::cuda {

/// NVIDIA's library of matrix products. A plain call returns the status; `call` raises on a
/// failure.
struct Cublas {
  Library library;
  PORCINI_CUBLAS_FUNCTIONS(PORCINI_FUNCTION_MEMBER)

  template <class Signature, class... Arguments>
  void call(const Function<Signature>& function, Arguments... arguments) const;
};

/// cuBLAS on one card. Like the context, it is never released.
class Blas {
 public:
  Blas(const Context& context, const LibrarySearch& search);

  /// For a `StridedMatMul`.
  Runner runner(const RoutineCall& call);

 private:
  const Context& context_;
  Cublas cublas_;
  std::shared_ptr<Buffer> workspace_;
  std::mutex mutex_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace porcini::cuda
