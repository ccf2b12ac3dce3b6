#pragma once

#include <cstddef>

// The part of NVIDIA's C interfaces that this back end calls, declared here so that building needs
// no toolkit. A test holds every line to NVIDIA's headers.

// Each type, as X(name, its representation).
#define PORCINI_CUDA_TYPES(X)                 \
  X(CUresult, int)                            \
  X(CUdevice, int)                            \
  X(CUdevice_attribute, int)                  \
  X(CUmemPool_attribute, int)                 \
  X(CUstreamCaptureMode, int)                 \
  X(CUdeviceptr, unsigned long long)          \
  X(CUcontext, struct CUctx_st*)              \
  X(CUstream, struct CUstream_st*)            \
  X(CUevent, struct CUevent_st*)              \
  X(CUgraph, struct CUgraph_st*)              \
  X(CUgraphExec, struct CUgraphExec_st*)      \
  X(CUmemoryPool, struct CUmemPoolHandle_st*) \
  X(CUmodule, struct CUmod_st*)               \
  X(CUfunction, struct CUfunc_st*)            \
  X(nvrtcResult, int)                         \
  X(nvrtcProgram, struct NvrtcProgram*)

// Each constant, as X(name, value).
#define PORCINI_CUDA_CONSTANTS(X)                     \
  X(CUDA_SUCCESS, 0)                                  \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                      \
  X(CUDA_ERROR_NOT_READY, 600)                        \
  X(CU_EVENT_DISABLE_TIMING, 2)                       \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                \
  X(CU_STREAM_NON_BLOCKING, 1)                        \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)  \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)             \
  X(NVRTC_SUCCESS, 0)

// Each function, as X(our name, the exported symbol, its type).
#define PORCINI_DRIVER_FUNCTIONS(X)                                                                \
  X(init, cuInit, CUresult(unsigned))                                                              \
  X(get_version, cuDriverGetVersion, CUresult(int*))                                               \
  X(get_error_name, cuGetErrorName, CUresult(CUresult, const char**))                              \
  X(get_error_string, cuGetErrorString, CUresult(CUresult, const char**))                          \
  X(device_count, cuDeviceGetCount, CUresult(int*))                                                \
  X(device_get, cuDeviceGet, CUresult(CUdevice*, int))                                             \
  X(device_name, cuDeviceGetName, CUresult(char*, int, CUdevice))                                  \
  X(device_memory, cuDeviceTotalMem_v2, CUresult(size_t*, CUdevice))                               \
  X(device_attribute, cuDeviceGetAttribute, CUresult(int*, CUdevice_attribute, CUdevice))          \
  X(device_pool, cuDeviceGetDefaultMemPool, CUresult(CUmemoryPool*, CUdevice))                     \
  X(context_retain, cuDevicePrimaryCtxRetain, CUresult(CUcontext*, CUdevice))                      \
  X(context_set_current, cuCtxSetCurrent, CUresult(CUcontext))                                     \
  X(stream_create, cuStreamCreateWithPriority, CUresult(CUstream*, unsigned, int))                 \
  X(stream_synchronize, cuStreamSynchronize, CUresult(CUstream))                                   \
  X(stream_wait, cuStreamWaitEvent, CUresult(CUstream, CUevent, unsigned))                         \
  X(event_create, cuEventCreate, CUresult(CUevent*, unsigned))                                     \
  X(event_destroy, cuEventDestroy_v2, CUresult(CUevent))                                           \
  X(event_record, cuEventRecord, CUresult(CUevent, CUstream))                                      \
  X(event_query, cuEventQuery, CUresult(CUevent))                                                  \
  X(event_synchronize, cuEventSynchronize, CUresult(CUevent))                                      \
  X(capture_begin, cuStreamBeginCapture_v2, CUresult(CUstream, CUstreamCaptureMode))               \
  X(capture_end, cuStreamEndCapture, CUresult(CUstream, CUgraph*))                                 \
  X(graph_destroy, cuGraphDestroy, CUresult(CUgraph))                                              \
  X(graph_instantiate, cuGraphInstantiateWithFlags,                                                \
    CUresult(CUgraphExec*, CUgraph, unsigned long long))                                           \
  X(graph_launch, cuGraphLaunch, CUresult(CUgraphExec, CUstream))                                  \
  X(graph_release, cuGraphExecDestroy, CUresult(CUgraphExec))                                      \
  X(pool_set_attribute, cuMemPoolSetAttribute, CUresult(CUmemoryPool, CUmemPool_attribute, void*)) \
  X(pool_trim, cuMemPoolTrimTo, CUresult(CUmemoryPool, size_t))                                    \
  X(allocate, cuMemAllocFromPoolAsync, CUresult(CUdeviceptr*, size_t, CUmemoryPool, CUstream))     \
  X(free, cuMemFreeAsync, CUresult(CUdeviceptr, CUstream))                                         \
  X(allocate_pinned, cuMemHostAlloc, CUresult(void**, size_t, unsigned))                           \
  X(memory_info, cuMemGetInfo_v2, CUresult(size_t*, size_t*))                                      \
  X(upload, cuMemcpyHtoDAsync_v2, CUresult(CUdeviceptr, const void*, size_t, CUstream))            \
  X(download, cuMemcpyDtoHAsync_v2, CUresult(void*, CUdeviceptr, size_t, CUstream))                \
  X(copy, cuMemcpyDtoDAsync_v2, CUresult(CUdeviceptr, CUdeviceptr, size_t, CUstream))              \
  X(module_load, cuModuleLoadData, CUresult(CUmodule*, const void*))                               \
  X(module_unload, cuModuleUnload, CUresult(CUmodule))                                             \
  X(module_function, cuModuleGetFunction, CUresult(CUfunction*, CUmodule, const char*))            \
  X(launch, cuLaunchKernel,                                                                        \
    CUresult(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,     \
             CUstream, void**, void**))

#define PORCINI_NVRTC_FUNCTIONS(X)                                                    \
  X(get_version, nvrtcVersion, nvrtcResult(int*, int*))                               \
  X(get_error_string, nvrtcGetErrorString, const char*(nvrtcResult))                  \
  X(architecture_count, nvrtcGetNumSupportedArchs, nvrtcResult(int*))                 \
  X(architectures, nvrtcGetSupportedArchs, nvrtcResult(int*))                         \
  X(create, nvrtcCreateProgram,                                                       \
    nvrtcResult(nvrtcProgram*, const char*, const char*, int, const char* const*,     \
                const char* const*))                                                  \
  X(destroy, nvrtcDestroyProgram, nvrtcResult(nvrtcProgram*))                         \
  X(compile, nvrtcCompileProgram, nvrtcResult(nvrtcProgram, int, const char* const*)) \
  X(log_size, nvrtcGetProgramLogSize, nvrtcResult(nvrtcProgram, size_t*))             \
  X(log, nvrtcGetProgramLog, nvrtcResult(nvrtcProgram, char*))                        \
  X(cubin_size, nvrtcGetCUBINSize, nvrtcResult(nvrtcProgram, size_t*))                \
  X(cubin, nvrtcGetCUBIN, nvrtcResult(nvrtcProgram, char*))

namespace porcini::cuda {

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): NVIDIA's names.
#define PORCINI_TYPE(name, representation) using name = representation;
PORCINI_CUDA_TYPES(PORCINI_TYPE)
#undef PORCINI_TYPE

#define PORCINI_CONSTANT(name, value) inline constexpr int name = value;
PORCINI_CUDA_CONSTANTS(PORCINI_CONSTANT)
#undef PORCINI_CONSTANT
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace porcini::cuda
