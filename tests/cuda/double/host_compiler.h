#pragma once

#include <string>

#include "hardware.h"
#include "image.h"

namespace porcini::cuda::fake {

/// Leaves the program in the folder `PORCINI_DOUBLE_RECORD`, if that is set, for the real NVRTC to
/// compile.
void record(const Image& image);

struct LoadedKernel {
  /// Null if it does not compile; the compiler has then printed why.
  const HostKernel* code = nullptr;
  void* library = nullptr;
  size_t shared_bytes = 0;

  /// Null until this thread has first used it.
  void* shared_memory() const;
};

/// The function `entry` of the program, compiled for the host and kept under `compiled/`.
LoadedKernel compile_for_host(const Image& image, const std::string& entry);

}  // namespace porcini::cuda::fake
