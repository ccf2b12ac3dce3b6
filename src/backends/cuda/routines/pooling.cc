#include "primitives/pooling.h"

#include <array>

#include "backends/cuda/routines/kernels.h"
#include "backends/cuda/source.h"
#include "core/text.h"

namespace porcini::cuda {
namespace {

Pooling plan_for(const Sliding& sliding, const Shape& image) {
  const Shape places = sliding.places(image);
  Pooling plan{image[0], image[1]};
  const std::array axes{&plan.deep, &plan.down, &plan.across};
  for (int64_t i = 0; i < sliding.rank(); ++i) {
    *axes.at(axes.size() - sliding.rank() + i) = {image[2 + i], places[2 + i], sliding.size[i],
                                                  sliding.stride[i], sliding.before[i]};
  }
  return plan;
}

}  // namespace

Runner pooling_runner(const RoutineCall& call, Modules& modules) {
  const auto* pool = call.as<MaxPool>();
  const auto* unpool = call.as<Unpool>();
  if (pool == nullptr && unpool == nullptr) return {};
  const auto& [dtype, shape] = call.results[0].type;
  const Pooling plan = pool != nullptr ? plan_for(pool->sliding, call.inputs[0].type.shape)
                                       : plan_for(unpool->windows.value(), shape);
  const int64_t width = pack_width(plan.channels, dtype);
  const HandKernel kernel(
      modules, "pooling", "Pooling",
      text(pool != nullptr ? "max_pool<" : "unpool<", type_name(dtype), ", ", width, '>'));
  const int64_t threads = element_count(shape) / width;
  return [=](Buffers buffers) { kernel(threads, buffers, plan); };
}

}  // namespace porcini::cuda
