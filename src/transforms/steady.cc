#include "transforms/steady.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "primitives/callback.h"
#include "primitives/collectives.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"

namespace porcini {
namespace {

bool must_run(const Node& node) {
  const auto* number = node.as<Number>();
  return (number != nullptr && number->argument) || node.as<Callback>() != nullptr ||
         dynamic_cast<const Collective*>(node.primitive.get()) != nullptr;
}

/// The steady values that the rest reads, and that cost more to compute than to keep: a routine's,
/// or any that is no larger than an input that it comes from.
Values find_kept(const Graph& graph, const ValueMap<uint8_t>& is_steady) {
  ValueMap<int64_t> largest_source(graph);
  for (const Node& node : graph.nodes()) {
    int64_t largest =
        node.as<Input>() != nullptr || as_routine(node) != nullptr ? node.result().size() : 0;
    for (const Value input : node.inputs) largest = std::max(largest, largest_source[input]);
    largest_source.set(node, std::vector(node.types.size(), largest));
  }
  Values kept;
  ValueMap<uint8_t> is_read(graph);
  for (const Value output : graph.outputs) is_read[output] = 1;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const bool computes = !node->inputs.empty() && as_view(*node) == nullptr;
    for (const Value y : node->results()) {
      if (is_read[y] == 0) continue;
      if (is_steady[y] != 0 && computes && y.size() > 1 && y.size() <= largest_source[y]) {
        kept.push_back(y);
      } else {
        for (const Value input : node->inputs) is_read[input] = 1;
      }
    }
  }
  return kept;
}

}  // namespace

ValueMap<uint8_t> find_steady(const Graph& graph, const std::vector<bool>& inputs) {
  ValueMap<uint8_t> is_steady(graph);
  for (size_t i = 0; i < inputs.size(); ++i) is_steady[graph.inputs()[i]] = inputs[i] ? 1 : 0;
  for (const Node& node : graph.nodes()) {
    if (inputs.empty() || node.as<Input>() != nullptr || must_run(node)) continue;
    if (std::ranges::all_of(node.inputs, [&](Value x) { return is_steady[x] != 0; })) {
      for (const Value result : node.results()) is_steady[result] = 1;
    }
  }
  return is_steady;
}

Hoisted hoist_steady(std::unique_ptr<Graph> graph, const std::vector<bool>& inputs) {
  const Values kept = inputs.empty() ? Values() : find_kept(*graph, find_steady(*graph, inputs));
  if (kept.empty()) return {nullptr, std::move(graph)};

  ValueMap<std::optional<size_t>> position(*graph);
  for (size_t i = 0; i < kept.size(); ++i) position[kept[i]] = graph->inputs().size() + i;
  Types types;
  for (const Values* values : {&graph->inputs(), &kept}) {
    for (const Value value : *values) types.push_back(value.type());
  }
  auto rest = rewritten(*graph, types, [&](Graph& result, const Node& node, const Values& given) {
    Values values = replicate(result, node, given);
    for (const Value y : node.results()) {
      if (position[y]) values[y.index] = result.inputs()[*position[y]];
    }
    return values;
  });
  graph->outputs = kept;
  return {std::move(graph), std::move(rest)};
}

}  // namespace porcini
