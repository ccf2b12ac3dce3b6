#pragma once

#include <memory>

#include "backends/cuda/modules.h"
#include "runtime/backend.h"

namespace porcini::cuda {

/// `modules` must outlive the result.
std::unique_ptr<CompiledKernel> make_launcher(const Kernel& kernel, Modules& modules);

}  // namespace porcini::cuda
