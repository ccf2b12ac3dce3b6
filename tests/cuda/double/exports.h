#pragma once

#include <type_traits>

#include "backends/cuda/nccl_api.h"

// Declares every function that the back end calls, so that a stand-in of another type does not
// compile.

namespace porcini::cuda {

#define PORCINI_EXPORT(name, symbol, signature) \
  extern "C" __attribute__((visibility("default"))) std::type_identity_t<signature> symbol;
PORCINI_DRIVER_FUNCTIONS(PORCINI_EXPORT)
PORCINI_NVRTC_FUNCTIONS(PORCINI_EXPORT)
PORCINI_NCCL_FUNCTIONS(PORCINI_EXPORT)
#undef PORCINI_EXPORT

}  // namespace porcini::cuda
