#include "ir/graph.h"

#include <algorithm>

#include "core/error.h"

namespace porcini {
namespace {

std::string names_of(const Values& values) {
  std::string names;
  for (const Value value : values) names += text(names.empty() ? "%" : ", %", value.id());
  return names;
}

}  // namespace

Gradient Primitive::gradient(const Node& /*node*/, size_t /*input*/, const Flow& /*flow*/) const {
  fail(ErrorKind::not_implemented, "the gradient of ", describe(), " is not implemented.");
}

std::vector<Gradient> Primitive::gradients(const Node& node, const std::vector<bool>& wanted,
                                           const Flow& flow) const {
  std::vector<Gradient> found(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) found[i] = gradient(node, i, flow);
  }
  return found;
}

Values Primitive::on_tiles(Graph& graph, const Node& node, const Values& tiles,
                           const Share& /*share*/) const {
  return graph.add(node.primitive, tiles).results();
}

Values Node::results() const {
  Values values;
  for (int index = 0; index < std::ssize(types); ++index) values.push_back(result(index));
  return values;
}

Value Graph::add_input(TensorType type) {
  return inputs_.emplace_back(add<Input>({}, std::move(type)).result());
}

const Node& Graph::add(std::shared_ptr<const Primitive> primitive, Values inputs) {
  Types types = primitive->infer(inputs);
  for (const TensorType& type : types) check_size(type);
  const int first_id = value_count_;
  value_count_ += static_cast<int>(types.size());
  nodes_.push_back(
      {this, std::move(primitive), std::move(inputs), std::move(types), origin, first_id});
  return nodes_.back();
}

bool is_used(const Node& node, const ValueMap<int>& uses) {
  return std::ranges::any_of(node.results(), [&](Value result) { return uses[result] > 0; });
}

ValueMap<int> count_uses(const Graph& graph) {
  ValueMap<int> uses(graph);
  for (const Value output : graph.outputs) ++uses[output];
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (!is_used(*node, uses)) continue;
    for (const Value input : node->inputs) ++uses[input];
  }
  return uses;
}

std::ostream& operator<<(std::ostream& out, const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    out << names_of(node.results()) << " = " << node.primitive->describe();
    if (!node.inputs.empty()) out << ' ' << names_of(node.inputs);
    for (const TensorType& type : node.types) out << " : " << type;
    if (node.origin) out << "  # " << node.origin->name << ' ' << node.origin->location;
    out << '\n';
  }
  return out << "return " << names_of(graph.outputs) << '\n';
}

}  // namespace porcini
