#pragma once

#include <string>

#include "hardware.h"
#include "image.h"

namespace porcini::cuda::fake {

/// Leaves the program under `recorded/` in the double's folder, for the real NVRTC to compile.
void record(const Image& image);

/// The function `entry` of the program, compiled for the host and kept under `compiled/`.
/// Null if it does not compile; the compiler has then printed why.
const HostKernel* compile_for_host(const Image& image, const std::string& entry);

}  // namespace porcini::cuda::fake
