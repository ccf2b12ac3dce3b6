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

}  // namespace

Values differentiate(size_t first_node, const Values& inputs, const Values& outputs,
                     const Flow& flow) {
  const Graph& graph = inputs[0].graph();
  const std::unordered_set<int> active = find_active(graph, first_node, inputs);
  size_t next = graph.nodes().size();

  std::unordered_map<int, Value> known;
  std::unordered_map<int, Value> gradients;
  const auto accumulate = [&](Value of, Value term) {
    const auto [sum, is_first] = gradients.try_emplace(of.id(), term);
    if (!is_first) sum->second = sum->second + term;
  };
  const auto has_any = [&](Value value) { return gradients.contains(value.id()); };
  const auto gradient_of = [&](Value value) {
    return has_any(value) ? gradients[value.id()] : zeros_like(value);
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    known[outputs[i].id()] = flow.y[i];
    accumulate(outputs[i], flow.dy[i]);
  }

  while (next > first_node) {
    const Node& node = graph.nodes()[--next];
    if (std::ranges::none_of(node.results(), has_any)) continue;
    Flow own;
    for (const Value result : node.results()) {
      own.y.push_back(known.try_emplace(result.id(), result).first->second);
      own.dy.push_back(gradient_of(result));
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!active.contains(node.inputs[i].id())) continue;
      if (const Gradient term = node.primitive->gradient(node, i, own))
        accumulate(node.inputs[i], *term);
    }
  }

  Values results(inputs.size());
  std::ranges::transform(inputs, results.begin(), gradient_of);
  return results;
}

}  // namespace porcini
