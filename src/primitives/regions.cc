#include "primitives/regions.h"

#include <ios>

#include "core/text.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"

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
  std::erase_if(rule.factors, [](const FactorRule::Factor& factor) {
    const FactorRule::Dimension whole = factor.dimensions[0];
    return whole.axis < (whole.value == 1 ? 1 : 2);
  });
  const bool spreads = spreads_over.has_value();
  const int images = spreads ? 2 : 0;
  rule.factors.push_back({{{0, 1}, {2, 1}}});
  rule.factors.push_back({.dimensions = {{images, 0}}, .reduced = !spreads, .summed = !spreads});
  rule.factors.push_back(
      {.dimensions = {{1, 0}, {2 - images, 0}}, .reduced = spreads, .summed = spreads});
  return rule;
}

// A rank numbers its own images from 0. A region of another's is then of no image, and adds
// nothing.
Values PoolRegions::on_tiles(Graph& graph, const Node& /*node*/, const Values& tiles,
                             const Share& share) const {
  const Tile& images = spreads_over ? share.result : share.inputs[0];
  Value regions = tiles[1];
  if (const int64_t first = images.start[0]; first != 0) {
    regions = select(equal(coordinates(graph, regions.shape(), 1), 0), regions - first, regions);
  }
  std::optional<Shape> own;
  if (spreads_over) own = splice(images.shape, 1, {});
  return graph.add<PoolRegions>({tiles[0], regions}, bins, own).results();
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
