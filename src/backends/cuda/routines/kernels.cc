#include "backends/cuda/routines/kernels.h"

#include <array>

#include "core/text.h"

namespace porcini::cuda {

HandKernel::HandKernel(Modules& modules, const char* family, const char* plan,
                       const std::string& function)
    // clang-format off
    : module_(modules.get(text(
          "#include \"backends/cuda/routines/device/", family, ".cuh\"\n\n"
          "using namespace porcini::cuda;\n\n"
          "extern \"C\" __global__ void __launch_bounds__(block_threads) ", entry_name, "(\n"
          "    const __grid_constant__ Buffers buffers, const __grid_constant__ ", plan, " plan) {\n"
          "  ", function, "(buffers, plan);\n"
          "}\n"))) {}
// clang-format on

void HandKernel::launch(int64_t threads, Buffers& buffers, void* plan) const {
  std::array<void*, 2> parameters{&buffers, plan};
  module_->launch(ceil_div(threads, block_threads), 1, block_threads, parameters.data());
}

}  // namespace porcini::cuda
