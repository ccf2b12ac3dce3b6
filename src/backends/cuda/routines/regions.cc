#include "primitives/regions.h"

#include <algorithm>

#include "backends/cuda/routines/kernels.h"
#include "backends/cuda/source.h"
#include "core/text.h"

namespace porcini::cuda {
namespace {

/// This many boxes have their turn at once, so the scratch memory grows only as the boxes do.
constexpr int64_t turn = 2048;

Runner suppression_runner(int64_t boxes, Modules& modules) {
  const HandKernel compare(modules, "suppression", "Suppression", "compare_boxes");
  const HandKernel settle(modules, "suppression", "Suppression", "settle_boxes");
  return [=, &context = modules.context()](Buffers buffers) {
    const int64_t words = ceil_div(boxes, Suppression::word_bits);
    const int64_t row_bytes = words * size_of(DType::u32);
    const std::shared_ptr<Buffer> bits = context.allocate((1 + std::min(boxes, turn)) * row_bytes);
    buffers.at[3] = bits->data();
    buffers.at[4] = bits->data() + row_bytes;
    for (int64_t first = 0; first < boxes; first += turn) {
      const Suppression plan{boxes, words, first, std::min(first + turn, boxes)};
      const int64_t blocks =
          ceil_div(plan.last - first, block_threads) * (words - first / Suppression::word_bits);
      compare(blocks * block_threads, buffers, plan);
      settle(block_threads, buffers, plan);
    }
  };
}

}  // namespace

Runner regions_runner(const RoutineCall& call, Modules& modules) {
  const auto& [dtype, shape] = call.results[0].type;
  if (call.as<Suppress>() != nullptr) return suppression_runner(shape[0], modules);
  const auto* pooling = call.as<PoolRegions>();
  if (pooling == nullptr) return {};

  const bool spreads = pooling->spreads_over.has_value();
  const Shape& images = spreads ? shape : call.inputs[0].type.shape;
  const Bins& bins = pooling->bins;
  const Regions plan{.count = call.inputs[1].type.shape[0],
                     .images = images[0],
                     .height = images[2],
                     .width = images[3],
                     .channels = images[1],
                     .rows = bins.rows,
                     .columns = bins.columns,
                     .rule = {bins.scale, bins.samples, bins.includes_end}};
  const int64_t width = pack_width(plan.channels, dtype);
  const HandKernel kernel(
      modules, "regions", "Regions",
      text(spreads ? "spread" : "pool", "_regions<", type_name(dtype), ", ", width, '>'));
  const int64_t packs = plan.channels / width;
  const int64_t threads = element_count(shape) / plan.channels *
                          (spreads ? ceil_div(packs, warp_threads) * warp_threads : packs);
  return [=](Buffers buffers) { kernel(threads, buffers, plan); };
}

}  // namespace porcini::cuda
