// A stand-in for libcuda.so.1: one sm_90 card, whose work is done before each call returns. It
// refuses what the real driver refuses, and also what it does not model.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "exports.h"
#include "grid.h"
#include "host_compiler.h"

namespace porcini::cuda {

struct CUctx_st {};
struct CUstream_st {};
struct CUmemPoolHandle_st {};
struct CUfunc_st {
  const fake::HostKernel* kernel;
};
struct CUmod_st {
  fake::Image image;
  CUfunc_st function;
};

namespace {

struct Failure {
  CUresult code;
  const char* name;
  const char* meaning;
};

constexpr Failure invalid_value{1, "CUDA_ERROR_INVALID_VALUE", "an argument is out of range"};
constexpr Failure out_of_memory{CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "it is full"};
constexpr Failure not_started{3, "CUDA_ERROR_NOT_INITIALIZED", "not started in this process"};
constexpr Failure no_device{100, "CUDA_ERROR_NO_DEVICE", "no card is visible"};
constexpr Failure invalid_image{200, "CUDA_ERROR_INVALID_IMAGE", "the double cannot run this code"};
constexpr Failure no_context{201, "CUDA_ERROR_INVALID_CONTEXT", "this thread has no context"};
constexpr Failure out_of_bounds{700, "CUDA_ERROR_ILLEGAL_ADDRESS", "an access was out of bounds"};
constexpr Failure misaligned{716, "CUDA_ERROR_MISALIGNED_ADDRESS", "an access was misaligned"};
constexpr Failure divergence{719, "CUDA_ERROR_LAUNCH_FAILED",
                             "threads missed a barrier or shuffle"};
constexpr std::array failures{invalid_value, out_of_memory, not_started, no_device, invalid_image,
                              no_context,    out_of_bounds, misaligned,  divergence};

constexpr unsigned max_grid_x = (1U << 31) - 1;
constexpr unsigned max_grid_y = 65535;
constexpr unsigned max_block_threads = 1024;
constexpr size_t max_parameter_bytes = 32764;

struct State {
  std::mutex mutex;
  pid_t owner = 0;
  /// A kernel's fault, which every later call returns.
  CUresult sticky = CUDA_SUCCESS;
  fake::Memory memory;
  CUctx_st context;
  CUstream_st stream;
  CUmemPoolHandle_st pool;
};

State& state() {
  static auto* const instance = new State();
  return *instance;
}

thread_local CUcontext current = nullptr;

CUresult require(bool condition) { return condition ? CUDA_SUCCESS : invalid_value.code; }

/// Stores `value`, for a call about a card.
template <class T, class Value>
CUresult answer(T* result, Value value, CUdevice device = 0) {
  if (state().owner != getpid()) return not_started.code;
  *result = value;
  return require(device == 0);
}

/// Runs `work`, for a call that needs a current context.
template <class Work>
CUresult in_context(const Work& work) {
  if (state().owner != getpid()) return not_started.code;
  if (current == nullptr) return no_context.code;
  const std::lock_guard lock(state().mutex);
  return state().sticky != CUDA_SUCCESS ? state().sticky : work();
}

/// The default stream is refused, since work on it would not be ordered with the rest.
template <class Work>
CUresult on_stream(CUstream stream, const Work& work) {
  return stream == &state().stream ? in_context(work) : invalid_value.code;
}

CUresult copy(void* to, const void* from, size_t bytes) {
  if (to == nullptr || from == nullptr) return invalid_value.code;
  std::memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

CUresult explain(CUresult status, const char* Failure::*field, const char** result) {
  const auto* found = std::ranges::find(failures, status, &Failure::code);
  *result = found == failures.end() ? nullptr : found->*field;
  return require(*result != nullptr);
}

CUresult status_of(fake::Fault fault) {
  switch (fault) {
    case fake::Fault::none: return CUDA_SUCCESS;
    case fake::Fault::out_of_bounds: return out_of_bounds.code;
    case fake::Fault::misaligned: return misaligned.code;
    default: return divergence.code;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

CUresult cuInit(unsigned flags) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible != '0') return no_device.code;
  if (state().owner == 0) state().owner = getpid();
  return state().owner == getpid() ? require(flags == 0) : not_started.code;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 13000;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult status, const char** name) {
  return explain(status, &Failure::name, name);
}

CUresult cuGetErrorString(CUresult status, const char** meaning) {
  return explain(status, &Failure::meaning, meaning);
}

CUresult cuDeviceGetCount(int* count) { return answer(count, 1); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal, ordinal); }

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Test double");
  return require(device == 0);
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return answer(bytes, fake::Memory::capacity, device);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9, device);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, 0, device);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return answer(value, 1, device);
    default: return invalid_value.code;
  }
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return answer(pool, &state().pool, device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return answer(context, &state().context, device);
}

CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context([&] { return answer(stream, &state().stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return on_stream(stream, [] { return CUDA_SUCCESS; });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return require(pool == &state().pool && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD &&
                 value != nullptr);
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t /*keep*/) {
  return require(pool == &state().pool);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return on_stream(stream, [&] {
    *address = state().memory.allocate(bytes);
    return *address == 0 ? out_of_memory.code : require(pool == &state().pool);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return on_stream(stream, [&] { return require(state().memory.free(address)); });
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = fake::Memory::capacity;
  return in_context([&] { return answer(free, state().memory.available()); });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return on_stream(stream, [&] { return copy(state().memory.find(to, bytes), from, bytes); });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return on_stream(stream, [&] { return copy(to, state().memory.find(from, bytes), bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&] {
    const auto* bytes = static_cast<const char*>(image);
    if (bytes != fake::Image::magic) return invalid_image.code;
    *module = new CUmod_st{fake::Image::unpack(bytes), {}};
    fake::record((*module)->image);
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&] {
    delete module;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&] {
    module->function.kernel = fake::compile_for_host(module->image, name);
    *function = &module->function;
    return module->function.kernel == nullptr ? invalid_image.code : CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  const fake::HostKernel& kernel = *function->kernel;
  const bool legal = grid_x >= 1 && grid_x <= max_grid_x && grid_y >= 1 && grid_y <= max_grid_y &&
                     block_x >= 1 && block_x <= std::min(kernel.max_threads, max_block_threads) &&
                     kernel.parameter_bytes <= max_parameter_bytes;
  const bool modelled = grid_z == 1 && block_x % fake::warp_size == 0 && block_y == 1 &&
                        block_z == 1 && shared_bytes == 0 && extra == nullptr;
  if (!legal || !modelled) return invalid_value.code;
  return on_stream(stream, [&] {
    // As on a card, a fault shows only in the calls that follow.
    state().sticky =
        status_of(fake::run_grid(kernel, {grid_x, grid_y, 1}, block_x, parameters, state().memory));
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
