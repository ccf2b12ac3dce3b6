#include "ir/rewrite.h"

namespace porcini {

Values replicate(Graph& graph, const Node& node, const Values& inputs) {
  return graph.add(node.primitive, inputs).results();
}

Values inlined(const Graph& body, const Values& inputs) {
  ValueMap<Value> renamed(body);
  for (size_t i = 0; i < inputs.size(); ++i) renamed[body.inputs()[i]] = inputs[i];
  for (const Node& node : body.nodes()) {
    if (node.as<Input>() != nullptr) continue;
    renamed.set(node, replicate(inputs[0].graph(), node, renamed[node.inputs]));
  }
  return renamed[body.outputs];
}

std::unique_ptr<Graph> rewritten(const Graph& graph, const Types& inputs, const Rewrite& rewrite) {
  auto result = std::make_unique<Graph>();
  const ValueMap<int> uses = count_uses(graph);
  ValueMap<Value> renamed(graph);
  for (const TensorType& type : inputs) result->add_input(type);
  for (size_t i = 0; i < graph.inputs().size(); ++i)
    renamed[graph.inputs()[i]] = result->inputs()[i];
  for (const Node& node : graph.nodes()) {
    if (node.as<Input>() != nullptr || !is_used(node, uses)) continue;
    result->origin = node.origin;
    renamed.set(node, rewrite(*result, node, renamed[node.inputs]));
  }
  result->outputs = renamed[graph.outputs];
  return result;
}

std::unique_ptr<Graph> rewritten(const Graph& graph, const Rewrite& rewrite) {
  Types inputs;
  for (const Value input : graph.inputs()) inputs.push_back(input.type());
  return rewritten(graph, inputs, rewrite);
}

}  // namespace porcini
