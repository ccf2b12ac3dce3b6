#include "primitives/routine.h"

#include "core/strides.h"

namespace porcini {

FactorRule batch_factors(const Node& node, int64_t batch_rank) {
  Values values = node.inputs;
  for (const Value result : node.results()) values.push_back(result);
  const int count = static_cast<int>(values.size());
  FactorRule rule = FactorRule::aligned(count, batch_rank);
  for (int value = 0; value < count; ++value) {
    for (int64_t axis = batch_rank; axis < values[value].rank(); ++axis) {
      rule.factors.push_back(
          {.dimensions = {{value, axis}}, .obstacle = "the operator needs all of it at once"});
    }
  }
  return rule;
}

std::optional<Dims> Routine::input_order(size_t /*input*/, const Shape& shape,
                                         const Dims& strides) const {
  return unless_packed(first_axes(rank_of(shape)), shape, strides);
}

std::optional<Dims> unless_packed(Dims order, const Shape& shape, const Dims& strides) {
  if (is_row_major(pick(shape, order), pick(strides, order))) return std::nullopt;
  return order;
}

}  // namespace porcini
