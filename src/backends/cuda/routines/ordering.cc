#include "primitives/ordering.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "backends/cuda/routines/kernels.h"
#include "backends/cuda/source.h"
#include "core/text.h"

namespace porcini::cuda {
namespace {

/// The sort of the tiles, and then each merge.
std::vector<Sorting> plans_for(const ArgSort& sort, const Shape& shape) {
  const int64_t length = shape.back();
  const auto span = static_cast<int>(std::bit_ceil(std::min<uint64_t>(length, Sorting::tile)));
  std::vector<Sorting> plans{{element_count(shape) / length, length,
                              sort.order == Order::descending, span, ceil_div(length, span),
                              std::min<int64_t>(sort.count, span)}};
  while (plans.back().runs > 1) {
    Sorting next = plans.back();
    next.given_runs = std::exchange(next.runs, ceil_div(next.runs, 2));
    next.given_kept = std::exchange(next.kept, std::min(sort.count, 2 * next.kept));
    plans.push_back(next);
  }
  return plans;
}

}  // namespace

Runner ordering_runner(const RoutineCall& call, Modules& modules) {
  const auto* sort = call.as<ArgSort>();
  if (sort == nullptr) return {};
  const auto& [dtype, shape] = call.inputs[0].type;
  const DType key = size_of(dtype) == size_of(DType::u64) ? DType::u64 : DType::u32;
  const std::vector<Sorting> plans = plans_for(*sort, shape);
  const HandKernel sort_tiles(modules, "ordering", "Sorting",
                              text("sort_tiles<", type_name(dtype), ", ", type_name(key), '>'));
  std::optional<HandKernel> merge_runs;
  if (plans.size() > 1) {
    merge_runs.emplace(modules, "ordering", "Sorting", text("merge_runs<", type_name(key), '>'));
  }
  return [=, &context = modules.context()](Buffers buffers) {
    std::shared_ptr<Buffer> written;
    for (const Sorting& plan : plans) {
      const int64_t runs = plan.rows * plan.runs;
      const std::shared_ptr<Buffer> given = std::exchange(
          written, context.allocate(plan.runs == 1 ? 0 : runs * plan.kept * 2 * size_of(key)));
      buffers.at[2] = written->data();
      if (given && merge_runs) {
        buffers.at[3] = given->data();
        (*merge_runs)(runs * ceil_div(plan.kept, Sorting::stretch), buffers, plan);
      } else {
        sort_tiles(ceil_div(runs * plan.span, Sorting::tile) * block_threads, buffers, plan);
      }
    }
  };
}

}  // namespace porcini::cuda
