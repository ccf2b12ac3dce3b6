// A program often computes all of a sequence and then reads one place of it: a classifier its first
// token, a generator its last. What each value is needed for is found from the outputs backwards.

#include <algorithm>

#include "ir/rewrite.h"
#include "transforms/merge_repeats.h"
#include "transforms/parts.h"
#include "transforms/program.h"

namespace porcini {
namespace {

bool takes_small_part(const Node& node) {
  const auto* cut = node.as<Slice>();
  return cut != nullptr && is_small_part(cut->window, node.inputs[0]) &&
         node.inputs[0].node->as<Input>() == nullptr;
}

/// The parts of the inputs and then of the result, if `wanted` lets the node leave any out.
std::optional<std::vector<Window>> parts_for(const Node& node, const Window& wanted) {
  if (node.result().size() == 0) return std::nullopt;
  if (const auto* cut = node.as<Slice>()) return {{through(wanted, cut->window), wanted}};
  if (!is_small_part(wanted, node.result())) return std::nullopt;
  auto parts = tied_parts(node, node.inputs.size(), wanted);
  return parts && is_small_part(parts->back(), node.result()) ? parts : std::nullopt;
}

class Narrower {
 public:
  explicit Narrower(const Graph& graph) : firsts_(find_firsts(graph)), parts_(graph) {
    ValueMap<std::optional<Window>> wanted(graph);
    const auto want = [&](Value value, const Window& part) {
      std::optional<Window>& all = wanted[firsts_[value]];
      all = value.size() == 0 ? part : hull(all.value_or(part), part);
    };
    for (const Value output : graph.outputs) want(output, Window::whole(output.shape()));
    for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
      if (std::ranges::none_of(node->results(), [&](Value y) { return wanted[y].has_value(); }))
        continue;
      auto& parts = parts_[node->result()];
      if (const auto& part = wanted[node->result()]) parts = parts_for(*node, *part);
      for (size_t i = 0; i < node->inputs.size(); ++i)
        want(node->inputs[i], parts ? (*parts)[i] : Window::whole(node->inputs[i].shape()));
    }
  }

  Values operator()(Graph& graph, const Node& node, Values inputs) const {
    const auto& parts = parts_[firsts_[node.result()]];
    if (!parts) return replicate(graph, node, inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto& computed = parts_[firsts_[node.inputs[i]]];
      inputs[i] = slice(inputs[i], computed ? within((*parts)[i], computed->back()) : (*parts)[i]);
    }
    return node.as<Slice>() != nullptr ? inputs : Values{on_parts(node, inputs, parts->back())};
  }

 private:
  /// Equal values keep the same part, so that they can still be merged.
  ValueMap<Value> firsts_;
  ValueMap<std::optional<std::vector<Window>>> parts_;
};

}  // namespace

std::unique_ptr<Graph> narrow(std::unique_ptr<Graph> graph) {
  if (std::ranges::none_of(graph->nodes(), takes_small_part)) return graph;
  return rewritten(*graph, Narrower(*graph));
}

}  // namespace porcini
