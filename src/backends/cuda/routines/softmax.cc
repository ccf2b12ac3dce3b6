#include <algorithm>
#include <bit>

#include "backends/cuda/routines/kernels.h"
#include "backends/cuda/source.h"
#include "core/text.h"
#include "primitives/statistics.h"

namespace porcini::cuda {

Runner softmax_runner(const RoutineCall& call, Modules& modules) {
  const auto* softmax = call.as<Softmax>();
  if (softmax == nullptr) return {};
  const auto& [dtype, shape] = call.inputs[0].type;
  const int64_t length = shape.back();
  const int64_t width = pack_width(length, dtype);
  // Two packs or more for each thread repay the merging of their sums.
  const auto lanes = std::bit_floor(std::clamp<uint64_t>(length / width / 2, 1, block_threads));
  const Rows plan{element_count(shape) / length, length, static_cast<int>(lanes)};
  const HandKernel kernel(
      modules, "softmax", "Rows",
      text("softmax<", type_name(dtype), ", ", width, softmax->is_log ? ", true>" : ", false>"));
  return [=](Buffers buffers) { kernel(plan.count * plan.lanes, buffers, plan); };
}

}  // namespace porcini::cuda
