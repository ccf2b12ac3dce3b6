#pragma once

#include <functional>
#include <type_traits>

#include "backends/cuda/libraries/api.h"
#include "backends/cuda/nccl_api.h"

// Declares every function that the back end calls, so that a stand-in of another type does not
// compile.

namespace porcini::cuda {

#define PORCINI_EXPORT(name, symbol, signature) \
  extern "C" __attribute__((visibility("default"))) std::type_identity_t<signature> symbol;
PORCINI_DRIVER_FUNCTIONS(PORCINI_EXPORT)
PORCINI_NVRTC_FUNCTIONS(PORCINI_EXPORT)
PORCINI_NCCL_FUNCTIONS(PORCINI_EXPORT)
PORCINI_CUBLAS_FUNCTIONS(PORCINI_EXPORT)
PORCINI_CUDNN_FUNCTIONS(PORCINI_EXPORT)
#undef PORCINI_EXPORT

// What the driver's stand-in gives those of the other libraries.
namespace fake {

/// Does `work` as the stream's next: now, or at each launch of the graph that is being captured. So
/// it must own its arguments.
__attribute__((visibility("default"))) CUresult enqueue(CUstream stream,
                                                        const std::function<void()>& work);

/// For such work: the host memory behind a range of the card's. It is null for an empty one,
/// and for one out of bounds, which fails the card.
__attribute__((visibility("default"))) void* reach(const void* address, size_t bytes, bool writes);

}  // namespace fake

}  // namespace porcini::cuda
