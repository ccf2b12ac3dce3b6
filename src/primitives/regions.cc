#include "primitives/regions.h"

#include <ios>

#include "core/text.h"

namespace porcini {

std::string PoolRegions::describe() const {
  return text(spreads_over ? "spread" : "pool", "_regions[scale ", std::hexfloat, bins.scale,
              ", samples ", bins.samples, bins.includes_end ? ", with end]" : "]");
}

Types PoolRegions::infer(const Values& inputs) const {
  Shape shape = spreads_over.value_or(Shape{inputs[1].shape()[0], bins.rows, bins.columns});
  shape.insert(shape.begin() + 1, inputs[0].shape()[1]);
  return {{inputs[0].dtype(), shape}};
}

FactorRule PoolRegions::factors(const Node& node) const {
  FactorRule rule = Routine::factors(node);
  const auto allow_cut = [&](int input, int64_t axis) {
    std::erase_if(rule.factors, [&](const FactorRule::Factor& factor) {
      const FactorRule::Dimension whole = factor.dimensions[0];
      return whole.axis == axis && (whole.value == input || whole.value == 2);
    });
    rule.factors.push_back({{{input, axis}, {2, axis}}});
  };
  allow_cut(0, 1);
  if (!spreads_over) allow_cut(1, 0);
  return rule;
}

Gradient PoolRegions::gradient(const Node& node, size_t input, const Flow& flow) const {
  if (input == 1) return std::nullopt;
  std::optional<Shape> images;
  if (!spreads_over) images = splice(node.inputs[0].shape(), 1, {});
  return node.graph->add<PoolRegions>({flow.dy[0], node.inputs[1]}, bins, images).result();
}

std::optional<Dims> PoolRegions::input_order(size_t input, const Shape& shape,
                                             const Dims& strides) const {
  return unless_packed(input == 0 ? result_order(4) : first_axes(2), shape, strides);
}

}  // namespace porcini
