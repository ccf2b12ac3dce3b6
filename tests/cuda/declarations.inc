// Compiles only if our declarations agree with NVIDIA's headers. Out here, outside our namespace, each name
// in their lists means what NVIDIA says it does.

#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn_graph.h>
#include <nccl.h>
#include <nvrtc.h>

#include <string_view>
#include <type_traits>

#include "backends/cuda/libraries/api.h"
#include "backends/cuda/nccl_api.h"

/// Whether the two travel through a call in the same way.
template <class Ours, class Theirs>
constexpr bool is_passed_alike = std::is_same_v<Ours, Theirs> ||
                                 (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) ||
                                 (std::is_same_v<Ours, int> && std::is_enum_v<Theirs> &&
                                  sizeof(Ours) == sizeof(Theirs));

#define CHECK_TYPE(name, representation) \
  static_assert(is_passed_alike<porcini::cuda::name, ::name>);
PORCINI_CUDA_TYPES(CHECK_TYPE)
PORCINI_NCCL_TYPES(CHECK_TYPE)
PORCINI_LIBRARY_TYPES(CHECK_TYPE)
static_assert(sizeof(porcini::cuda::ncclUniqueId) == sizeof(::ncclUniqueId));

#define CHECK_CONSTANT(name, value) static_assert(porcini::cuda::name == ::name);
PORCINI_CUDA_CONSTANTS(CHECK_CONSTANT)
PORCINI_NCCL_CONSTANTS(CHECK_CONSTANT)
PORCINI_LIBRARY_CONSTANTS(CHECK_CONSTANT)

// The header renames a function that has a newer version, and the library still exports the old.
#define EXPANDED(symbol) #symbol
#define CHECK_FUNCTION(name, symbol, signature)                 \
  static_assert(std::is_same_v<decltype(::symbol), signature>); \
  static_assert(std::string_view(#symbol) == EXPANDED(symbol));
PORCINI_DRIVER_FUNCTIONS(CHECK_FUNCTION)
PORCINI_NVRTC_FUNCTIONS(CHECK_FUNCTION)
PORCINI_NCCL_FUNCTIONS(CHECK_FUNCTION)
PORCINI_CUBLAS_FUNCTIONS(CHECK_FUNCTION)
PORCINI_CUDNN_FUNCTIONS(CHECK_FUNCTION)
