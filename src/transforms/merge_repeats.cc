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

ValueMap<Value> find_firsts(const Graph& graph) {
  const ValueMap<int> uses = count_uses(graph);
  ValueMap<Value> firsts(graph);
  std::unordered_map<std::string, const Node*> seen;
  for (const Node& node : graph.nodes()) {
    const Node* first = &node;
    if (node.as<Input>() == nullptr && node.as<Barrier>() == nullptr && is_used(node, uses)) {
      std::vector<int> numbers;
      for (const Value input : node.inputs) numbers.push_back(firsts[input].id());
      first = seen.try_emplace(signature(node, numbers), &node).first->second;
    }
    firsts.set(node, first->results());
  }
  return firsts;
}

std::unique_ptr<Graph> merge_repeats(const Graph& graph) {
  std::optional<ValueMap<Value>> firsts;
  if (std::ranges::count_if(graph.nodes(), is_costly) > 1) firsts = find_firsts(graph);
  std::unordered_map<const Node*, Values> computed;
  return rewritten(graph, [&](Graph& result, const Node& node, const Values& inputs) {
    if (node.as<Barrier>() != nullptr) return inputs;
    if (!firsts || !is_costly(node)) return replicate(result, node, inputs);
    const auto [entry, is_first] = computed.try_emplace((*firsts)[node.result()].node);
    if (is_first) entry->second = replicate(result, node, inputs);
    return entry->second;
  });
}

}  // namespace porcini
