#include <algorithm>

#include "core/strides.h"
#include "transforms/program.h"

namespace porcini {
namespace {

/// The order in memory of the last access that covers the domain. That is a store, if any is.
Dims loop_order(const Shape& domain, const std::vector<Dims*>& strides) {
  const auto model = std::find_if(strides.rbegin(), strides.rend(),
                                  [&](const Dims* one) { return is_unrepeated(domain, *one); });
  return model == strides.rend() ? first_axes(rank_of(domain)) : memory_order(domain, **model);
}

}  // namespace

void drop_unit_axes(Kernel& kernel) {
  Dims kept = first_axes(rank_of(kernel.domain));
  std::erase_if(kept, [&](int64_t axis) { return kernel.domain[axis] == 1; });
  if (kept.size() == kernel.domain.size()) return;
  kernel.domain = pick(kernel.domain, kept);
  for (Instruction& instruction : kernel.instructions) {
    for (Access& access : instruction.accesses) access.strides = pick(access.strides, kept);
  }
}

void coalesce(Kernel& kernel) {
  std::vector<Dims*> strides;
  for (Instruction& instruction : kernel.instructions) {
    for (Access& access : instruction.accesses) strides.push_back(&access.strides);
  }
  if (kernel.domain.empty()) {
    kernel.domain = {1};
    for (Dims* one : strides) *one = {0};
    return;
  }

  Shape extents;
  Dims innermost;  // Of each run of merged axes, the one whose stride the run keeps.
  for (const int64_t axis : loop_order(kernel.domain, strides)) {
    const auto continues = [&](const Dims* one) {
      return (*one)[innermost.back()] == (*one)[axis] * kernel.domain[axis];
    };
    if (!extents.empty() && std::ranges::all_of(strides, continues)) {
      extents.back() *= kernel.domain[axis];
      innermost.back() = axis;
    } else {
      extents.push_back(kernel.domain[axis]);
      innermost.push_back(axis);
    }
  }
  kernel.domain = extents;
  for (Dims* one : strides) *one = pick(*one, innermost);
}

}  // namespace porcini
