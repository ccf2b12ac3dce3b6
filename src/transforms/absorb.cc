#include <algorithm>

#include "core/scoped.h"
#include "ir/rewrite.h"
#include "primitives/pointwise.h"
#include "transforms/program.h"

namespace porcini {

std::unique_ptr<Graph> absorb_pointwise(std::unique_ptr<Graph> graph, Capabilities capabilities) {
  const auto follows_routine = [](const Node& node) {
    return node.as<Pointwise>() != nullptr &&
           std::ranges::any_of(node.inputs, [](Value x) { return as_routine(*x.node) != nullptr; });
  };
  if (capabilities.absorb == nullptr || std::ranges::none_of(graph->nodes(), follows_routine))
    return graph;
  const ValueMap<int> uses = count_uses(*graph);
  return rewritten(*graph, [&](Graph& result, const Node& node, const Values& inputs) -> Values {
    const auto* operation = node.as<Pointwise>();
    for (size_t i = 0; operation != nullptr && i < inputs.size(); ++i) {
      if (uses[node.inputs[i]] > 1 || inputs[i].type() != node.types[0]) continue;
      const Scoped origin(result.origin, inputs[i].node->origin);
      if (const auto both = capabilities.absorb(operation->op, inputs, i)) return {*both};
    }
    return replicate(result, node, inputs);
  });
}

}  // namespace porcini
