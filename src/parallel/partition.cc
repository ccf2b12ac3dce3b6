#include "parallel/partition.h"

#include "ir/rewrite.h"
#include "parallel/call_rule.h"
#include "primitives/views.h"

namespace porcini::parallel {

std::unique_ptr<Graph> partition(const Plan& plan, int64_t rank) {
  const auto tile = [&](Value value) {
    return tile_of(value.shape(), plan.shardings[value], rank);
  };
  const auto move = [&](Value local, Value global, const Sharding& to) {
    return redistribute(local, global.shape(), plan.shardings[global], to, rank);
  };

  const auto on_this_rank = [&](Graph& graph, const Node& node, const Values& tiles) -> Values {
    if (node.as<Enter>() != nullptr) {
      return {move(tiles[0], node.inputs[0], plan.shardings[node.result()])};
    }
    Share share{{},
                tile(node.result()),
                peers_along(reduced_cuts(node, plan.shardings[node.inputs]), rank)};
    for (const Value input : node.inputs) share.inputs.push_back(tile(input));
    return node.primitive->on_tiles(graph, node, tiles, share);
  };
  Types inputs;
  for (const Value input : plan.graph.inputs())
    inputs.push_back({input.dtype(), tile(input).shape});
  auto program = rewritten(plan.graph, inputs, on_this_rank);

  program->origin = nullptr;
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    program->outputs[i] = move(program->outputs[i], plan.graph.outputs[i], plan.outputs[i]);
  }
  return program;
}

}  // namespace porcini::parallel
