// Value numbering finds equal values. Only reductions and routines are then merged: a pointwise
// value costs less to compute again than to store, and so each gradient recomputes its own.

#include "transforms/merge_repeats.h"

#include <algorithm>
#include <unordered_map>

#include "ir/rewrite.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"
#include "primitives/views.h"
#include "transforms/program.h"

namespace porcini {
namespace {

bool is_costly(const Node& node) {
  return node.as<Reduce>() != nullptr || node.as<ArgReduce>() != nullptr ||
         as_routine(node) != nullptr;
}

template <class T>
void append(std::string& key, const T* items, size_t count) {
  key.append(reinterpret_cast<const char*>(items), count * sizeof(T));
}

}  // namespace

std::string signature(const Node& node, const std::vector<int>& inputs) {
  const auto* number = node.as<Number>();
  const bool is_literal = number != nullptr && !number->argument;
  std::string key = is_literal ? "" : node.primitive->describe();
  if (is_literal) append(key, number->value.data(), Scalar::capacity);
  append(key, inputs.data(), inputs.size());
  for (const TensorType& type : node.types) {
    append(key, &type.dtype, 1);
    append(key, type.shape.data(), type.shape.size());
  }
  return key;
}

std::unique_ptr<Graph> merge_repeats(const Graph& graph) {
  const bool may_repeat = std::ranges::count_if(graph.nodes(), is_costly) > 1;
  ValueMap<int> numbers(graph);
  for (const Value input : graph.inputs()) numbers[input] = input.id();
  std::unordered_map<std::string, std::pair<int, Values>> firsts;

  return rewritten(graph, [&](Graph& result, const Node& node, const Values& inputs) {
    if (node.as<Barrier>() != nullptr) {
      numbers[node.result()] = node.first_id;
      return inputs;
    }
    if (!may_repeat) return replicate(result, node, inputs);
    const auto [entry, is_first] = firsts.try_emplace(signature(node, numbers[node.inputs]));
    auto& [number, values] = entry->second;
    if (is_first) number = node.first_id;
    if (is_first || !is_costly(node)) values = replicate(result, node, inputs);
    for (const Value value : node.results()) numbers[value] = number + value.index;
    return values;
  });
}

}  // namespace porcini
