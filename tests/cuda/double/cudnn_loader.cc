// The parts of the driver that only the real cuDNN asks for, to load the kernels that it compiles
// for attention. They load nothing, since cudnn_planner.cc runs nothing.

#include "exports.h"

namespace porcini::cuda {

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): NVIDIA's names.
#define GIVES_HANDLE(name)                                               \
  extern "C" [[gnu::visibility("default")]] CUresult name(void** made) { \
    *made = static_cast<void*>(made);                                    \
    return CUDA_SUCCESS;                                                 \
  }
#define SUCCEEDS(name) \
  extern "C" [[gnu::visibility("default")]] CUresult name() { return CUDA_SUCCESS; }
#define FAILS(name) \
  extern "C" [[gnu::visibility("default")]] CUresult name() { return not_supported; }

constexpr CUresult not_supported = 801;

GIVES_HANDLE(cuLibraryLoadData)
GIVES_HANDLE(cuLibraryGetKernel)
GIVES_HANDLE(cuKernelGetFunction)
SUCCEEDS(cuKernelGetAttribute)
SUCCEEDS(cuKernelSetAttribute)
SUCCEEDS(cuLibraryUnload)
SUCCEEDS(cuTensorMapEncodeIm2col)
SUCCEEDS(cuTensorMapEncodeTiled)
// It does without these, if they are there.
FAILS(cuCtxGetCurrent)
FAILS(cuCtxGetLimit)
FAILS(cuCtxPopCurrent)
FAILS(cuCtxPushCurrent)
FAILS(cuGetExportTable)
FAILS(cuLaunchCooperativeKernel)
FAILS(cuLaunchKernelEx)
FAILS(cuLibraryLoadFromFile)
FAILS(cuLinkAddData)
FAILS(cuLinkComplete)
FAILS(cuLinkCreate)
FAILS(cuLinkDestroy)
FAILS(cuOccupancyMaxPotentialClusterSize)
FAILS(cuStreamGetCtx)
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace porcini::cuda
