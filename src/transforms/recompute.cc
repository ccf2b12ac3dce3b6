// A backward pass reads the result of each normalisation and activation, and the input too. So the
// result need not be kept: a few additions and multiplications give it again.

#include <algorithm>

#include "ir/rewrite.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"
#include "transforms/program.h"

namespace porcini {
namespace {

constexpr int most_operations = 10;
constexpr int64_t least_size = 1 << 15;
/// A value is worth dropping if this many routines run before it is read again.
constexpr int long_wait = 8;

bool is_cheap(Op op) {
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::maximum ||
         op == Op::minimum || op == Op::cast;
}

bool is_large(Value input, const Node& reader) { return input.size() * 8 > reader.result().size(); }

/// How a value follows from one other as large, and from small ones.
struct Recipe {
  Value source;
  int operations = 0;
};

Recipe recipe_of(const Node& node, const ValueMap<Recipe>& recipes) {
  const Recipe none{node.result()};
  if (node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr) {
    const Recipe& viewed = recipes[node.inputs[0]];
    return viewed.operations > 0 ? viewed : none;
  }
  const auto* operation = node.as<Pointwise>();
  if (operation == nullptr || !is_cheap(operation->op) || node.result().size() < least_size)
    return none;
  Recipe recipe{{}, 1};
  for (const Value input : node.inputs) {
    if (!is_large(input, node)) continue;
    if (recipe.source.node != nullptr && recipe.source != recipes[input].source) return none;
    recipe = {recipes[input].source, recipe.operations + recipes[input].operations};
  }
  const bool holds = recipe.source.node != nullptr && recipe.source.node->as<Input>() == nullptr;
  return holds && recipe.operations <= most_operations ? recipe : none;
}

class Recomputer {
 public:
  explicit Recomputer(const Graph& graph) : recipes_(graph), last_read_(graph), latest_(graph) {
    for (const Node& node : graph.nodes()) {
      for (const Value result : node.results()) recipes_[result] = {result};
      recipes_[node.result()] = recipe_of(node, recipes_);
      for (const Value input : node.inputs) last_read_[input] = node.first_id;
    }
  }

  Values operator()(Graph& graph, const Node& node, Values inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Value input = node.inputs[i];
      const Recipe& recipe = recipes_[input];
      if (recipe.operations > 0 && last_read_[recipe.source] >= node.first_id) renew(graph, input);
      if (recipe.operations > 0) inputs[i] = latest_[input].value;
    }
    if (as_routine(node) != nullptr) ++routines_;
    Values results = replicate(graph, node, inputs);
    latest_[node.result()] = {results[0], routines_};
    return results;
  }

 private:
  struct Latest {
    Value value;
    int routines = 0;
  };

  void renew(Graph& graph, Value old) {
    Latest& latest = latest_[old];
    if (routines_ - latest.routines < long_wait) return;
    Values inputs = latest.value.node->inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Value input = old.node->inputs[i];
      if (!is_large(input, *old.node) || recipes_[input].operations == 0) continue;
      renew(graph, input);
      inputs[i] = latest_[input].value;
    }
    latest = {replicate(graph, *old.node, inputs)[0], routines_};
  }

  ValueMap<Recipe> recipes_;
  ValueMap<int> last_read_;
  /// Each value in the new graph, and how many routines came before it there.
  ValueMap<Latest> latest_;
  int routines_ = 0;
};

}  // namespace

std::unique_ptr<Graph> recompute_cheap(std::unique_ptr<Graph> graph) {
  if (std::ranges::count_if(graph->nodes(), as_routine) < long_wait) return graph;
  return rewritten(*graph, Recomputer(*graph));
}

}  // namespace porcini
