// A stand-in for libcuda.so.1, with sm_90 cards of which a process may use one. It refuses what the
// real driver refuses, and also what it does not model.

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <span>
#include <sstream>

#include "card.h"
#include "grid.h"
#include "host_compiler.h"

namespace porcini::cuda {

using namespace fake;  // NOLINT(google-build-using-namespace)

struct CUfunc_st {
  Image image;
  std::string name = {};
  /// From its first launch on.
  LoadedKernel kernel = {};
  /// Until its module is unloaded.
  std::shared_ptr<bool> is_loaded = std::make_shared<bool>(true);
};
struct CUmod_st {
  CUfunc_st function;
};

namespace {

struct Failure {
  CUresult code;
  const char* name;
  const char* meaning;
};

constexpr std::array<Failure, 12> failures{{
    {invalid_value, "CUDA_ERROR_INVALID_VALUE", "an argument is out of range"},
    {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "it is full"},
    {not_started, "CUDA_ERROR_NOT_INITIALIZED", "not started in this process"},
    {no_device, "CUDA_ERROR_NO_DEVICE", "no card is visible"},
    {invalid_image, "CUDA_ERROR_INVALID_IMAGE", "the double cannot run this code"},
    {no_context, "CUDA_ERROR_INVALID_CONTEXT", "this thread has no context"},
    {out_of_bounds, "CUDA_ERROR_ILLEGAL_ADDRESS", "an access was out of bounds"},
    {misaligned, "CUDA_ERROR_MISALIGNED_ADDRESS", "an access was misaligned"},
    {divergence, "CUDA_ERROR_LAUNCH_FAILED", "threads missed a barrier or shuffle"},
    {not_capturable, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", "the stream is being captured"},
    {capture_spoiled, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", "a call in the capture failed"},
    {race, "CUDA_ERROR_UNKNOWN", "memory was used before its stream was waited for"},
}};

constexpr int card_count = 8;
constexpr unsigned max_grid_x = (1U << 31) - 1;
constexpr unsigned max_grid_y = 65535;
constexpr unsigned max_block_threads = 1024;
constexpr size_t max_parameter_bytes = 32764;
constexpr size_t max_shared_bytes = 48 << 10;

/// Stores `value`, for a call about a card.
template <class T, class Value>
CUresult answer(T* result, Value value, CUdevice device = 0) {
  if (card().owner != getpid()) return not_started;
  *result = value;
  return require(device >= 0 && device < std::ssize(card().visible));
}

/// The list ends at the first that names no card. Without one there is a single card.
std::vector<int> visible_cards() {
  const char* setting = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream list(setting == nullptr ? "0" : setting);
  std::vector<int> numbers;
  for (int number = 0; list >> number && number >= 0 && number < card_count; list.ignore()) {
    numbers.push_back(number);
  }
  return numbers;
}

CUresult explain(CUresult status, const char* Failure::*field, const char** result) {
  const auto* found = std::ranges::find(failures, status, &Failure::code);
  *result = found == failures.end() ? nullptr : found->*field;
  return require(*result != nullptr);
}

CUresult status_of(Fault fault) {
  switch (fault) {
    case Fault::none: return CUDA_SUCCESS;
    case Fault::out_of_bounds: return out_of_bounds;
    case Fault::misaligned: return misaligned;
    default: return divergence;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

CUresult cuInit(unsigned flags) {
  if (card().owner == 0) {
    card().visible = visible_cards();
    if (card().visible.empty()) return no_device;
    card().owner = getpid();
  }
  return card().owner == getpid() ? require(flags == 0) : not_started;
}

CUresult cuDriverGetVersion(int* version) {
  const char* setting = std::getenv("PORCINI_DOUBLE_DRIVER_VERSION");
  *version = setting == nullptr ? 13000 : std::stoi(setting);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult status, const char** name) {
  return explain(status, &Failure::name, name);
}

CUresult cuGetErrorString(CUresult status, const char** meaning) {
  return explain(status, &Failure::meaning, meaning);
}

CUresult cuDeviceGetCount(int* count) {
  return answer(count, static_cast<int>(card().visible.size()));
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal, ordinal); }

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Test double %d", card().visible.at(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return answer(bytes, Memory::capacity, device);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9, device);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, 0, device);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return answer(value, 1, device);
    default: return invalid_value;
  }
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return card().retained == device ? answer(pool, &card().pool, device) : invalid_value;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (card().retained.value_or(device) != device) return invalid_value;
  card().retained = device;
  return answer(context, &card().context, device);
}

CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current_context, context); }

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return require(pool == &card().pool && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD &&
                 value != nullptr);
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t /*keep*/) {
  return require(pool == &card().pool);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return outside_graphs(stream, [&] {
    enqueue(stream, [&] { *address = card().memory.allocate(bytes); });
    return *address == 0 ? CUDA_ERROR_OUT_OF_MEMORY : require(pool == &card().pool);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return outside_graphs(stream, [&] {
    return enqueue(stream, [&] {
      if (!card().memory.free(address)) card().fault(out_of_bounds);
    });
  });
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = Memory::capacity;
  return in_context([&] { return answer(free, card().memory.available()); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&] {
    const auto* bytes = static_cast<const char*>(image);
    if (bytes != Image::magic) return invalid_image;
    *module = new CUmod_st{{Image::unpack(bytes)}};
    record((*module)->function.image);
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
    module->function.name = name;
    *function = &module->function;
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  const CUresult status = in_context([&] {
    LoadedKernel& loaded = function->kernel;
    if (loaded.code == nullptr) loaded = compile_for_host(function->image, function->name);
    return loaded.code != nullptr && loaded.shared_bytes <= max_shared_bytes ? CUDA_SUCCESS
                                                                             : invalid_image;
  });
  if (status != CUDA_SUCCESS) return status;
  const HostKernel& kernel = *function->kernel.code;
  const std::span sizes(kernel.parameter_sizes, kernel.parameter_count);
  const bool legal = grid_x >= 1 && grid_x <= max_grid_x && grid_y >= 1 && grid_y <= max_grid_y &&
                     block_x >= 1 && block_x <= std::min(kernel.max_threads, max_block_threads) &&
                     std::reduce(sizes.begin(), sizes.end()) <= max_parameter_bytes;
  const bool modelled = grid_z == 1 && block_x % warp_size == 0 && block_y == 1 && block_z == 1 &&
                        shared_bytes == 0 && extra == nullptr;
  if (!legal || !modelled) return invalid_value;
  std::vector<std::string> copies;
  for (const size_t size : sizes) copies.emplace_back(static_cast<char*>(*parameters++), size);
  return enqueue(stream, [=, loaded = function->kernel,
                          module = std::weak_ptr(function->is_loaded)]() mutable {
    if (module.expired()) return card().fault(invalid_image);
    std::vector<void*> addresses(copies.size());
    std::ranges::transform(copies, addresses.begin(),
                           [](std::string& copy) { return copy.data(); });
    card().fault(
        status_of(run_grid(loaded, {grid_x, grid_y, 1}, block_x, addresses.data(), card().memory)));
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
