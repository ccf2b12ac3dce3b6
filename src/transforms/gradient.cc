#include "transforms/gradient.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"

namespace porcini {
namespace {

/// The values that depend on `inputs`, and could have a gradient.
std::unordered_set<int> find_active(const Graph& graph, size_t first_node, const Values& inputs) {
  std::unordered_set<int> active;
  const auto activate = [&](Value value) {
    if (dtypes::complexes.has(value.dtype())) {
      fail(ErrorKind::not_implemented, "the gradient of a ", value.dtype(),
           " value is not implemented.");
    }
    if (has_gradient(value.dtype())) active.insert(value.id());
  };
  std::ranges::for_each(inputs, activate);
  for (size_t i = first_node; i < graph.nodes().size(); ++i) {
    const Node& node = graph.nodes()[i];
    if (std::ranges::any_of(node.inputs, [&](Value x) { return active.contains(x.id()); })) {
      std::ranges::for_each(node.results(), activate);
    }
  }
  return active;
}

/// The nodes from `first_node` on, as their gradient rules are to see them: computed from the known
/// outputs, wherever they read those.
class Replay {
 public:
  Replay(Graph& graph, size_t first_node, const std::vector<Seed>& seeds) {
    const size_t end = graph.nodes().size();
    const int first_id =
        first_node < end ? graph.nodes()[first_node].first_id : graph.value_count();
    for (const Seed& seed : seeds) {
      Value output = seed.output;
      while (output.id() >= first_id && output.node->as<Reshape>() != nullptr) {
        output = output.node->inputs[0];
      }
      if (seed.known && output.id() >= first_id) {
        twins_.emplace(output.id(), reshape(*seed.known, output.shape()));
      }
    }
    for (size_t i = first_node; i < end; ++i) {
      const Node& node = graph.nodes()[i];
      const Values inputs = twins_of(node.inputs);
      nodes_.push_back(inputs == node.inputs ? &node : &graph.add(node.primitive, inputs));
      for (const Value result : node.results()) {
        twins_.try_emplace(result.id(), nodes_.back()->result(result.index));
      }
    }
  }

  const Node& node(size_t index) const { return *nodes_[index]; }

  Values twins_of(Values values) const {
    for (Value& value : values) {
      if (const auto found = twins_.find(value.id()); found != twins_.end()) value = found->second;
    }
    return values;
  }

 private:
  std::vector<const Node*> nodes_;
  std::unordered_map<int, Value> twins_;
};

}  // namespace

Values differentiate(size_t first_node, const Values& inputs, const std::vector<Seed>& seeds) {
  Graph& graph = inputs[0].graph();
  const std::unordered_set<int> active = find_active(graph, first_node, inputs);
  size_t next = graph.nodes().size();
  const Replay replay(graph, first_node, seeds);

  std::unordered_map<int, Value> gradients;
  const auto accumulate = [&](Value of, Value term) {
    const auto [sum, is_first] = gradients.try_emplace(of.id(), term);
    if (!is_first) sum->second = sum->second + term;
  };
  const auto has_any = [&](Value value) { return gradients.contains(value.id()); };
  const auto gradient_of = [&](Value value) {
    return has_any(value) ? gradients[value.id()] : zeros_like(value);
  };
  for (const Seed& seed : seeds) {
    if (seed.gradient) accumulate(seed.output, *seed.gradient);
  }

  while (next > first_node) {
    const Node& node = graph.nodes()[--next];
    if (std::ranges::none_of(node.results(), has_any)) continue;
    Flow flow{replay.twins_of(node.results()), {}};
    for (const Value result : node.results()) flow.dy.push_back(gradient_of(result));
    std::vector<bool> wanted;
    for (const Value input : node.inputs) wanted.push_back(active.contains(input.id()));
    const auto terms = node.primitive->gradients(replay.node(next - first_node), wanted, flow);
    for (size_t i = 0; i < terms.size(); ++i) {
      if (wanted[i] && terms[i]) accumulate(node.inputs[i], *terms[i]);
    }
  }

  Values results(inputs.size());
  std::ranges::transform(inputs, results.begin(), gradient_of);
  return results;
}

}  // namespace porcini
