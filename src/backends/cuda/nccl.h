#pragma once

#include "backends/cuda/context.h"
#include "backends/cuda/cuda_backend.h"
#include "backends/cuda/nccl_api.h"

namespace porcini::cuda {

/// NVIDIA's library of collectives. A plain call returns the status; `call` raises on a failure.
struct Nccl {
  Library library;
  PORCINI_NCCL_FUNCTIONS(PORCINI_FUNCTION_MEMBER)

  void check(ncclResult_t status, const char* function) const;

  template <class Signature, class... Arguments>
  void call(const Function<Signature>& function, Arguments... arguments) const {
    check(function(arguments...), function.name);
  }
};

/// Its transfers run on a stream of their own, beside the kernels that do not need them.
std::unique_ptr<Communicator> make_communicator(Nccl nccl, const Context& context, int64_t rank,
                                                int64_t size, ShareBytes share);

}  // namespace porcini::cuda
