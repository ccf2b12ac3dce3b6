// The gradient of a slice is zero outside it, and so are the gradients that follow from it, until
// a layer mixes the entries. Those zeros stand for no gradient at all, so they are not multiplied.

#include <algorithm>
#include <unordered_set>

#include "ir/rewrite.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"
#include "primitives/products.h"
#include "primitives/reductions.h"
#include "transforms/parts.h"
#include "transforms/program.h"

namespace porcini {
namespace {

bool is_zero(Value x) {
  while (as_view(*x.node) != nullptr || is_op(x, Op::cast)) x = x.node->inputs[0];
  const auto* number = x.node->as<Number>();
  return number != nullptr && !number->argument && (number->value == 0 || number->value == 0.0);
}

bool is_in_gradient(const Node& node) { return node.origin && node.origin->is_gradient(); }

bool pads_gradient(const Node& node) {
  const auto* update = node.as<UpdateSlice>();
  return update != nullptr && is_in_gradient(node) && node.inputs[1].size() > 0 &&
         is_small_part(update->window, node.result()) && is_zero(node.inputs[0]) &&
         update->window == hull(update->window, update->window);
}

/// The result is zero wherever all the inputs of any one of these sets are.
std::vector<Dims> vanishing_inputs(const Node& node) {
  const Value y = node.result();
  // The sum of two gradients is a call of its own.
  if (is_op(y, Op::add)) return {{0, 1}};
  if (!is_in_gradient(node)) return {};
  if (is_op(y, Op::subtract)) return {{0, 1}};
  if (is_op(y, Op::select)) return {{1, 2}};
  if (is_op(y, Op::multiply) || node.as<MatMul>() != nullptr) return {{0}, {1}};
  const auto* fold = node.as<Reduce>();
  const bool is_linear = is_op(y, Op::divide) || is_op(y, Op::negate) || is_op(y, Op::cast) ||
                         as_view(node) != nullptr || (fold != nullptr && fold->op == Op::add);
  return is_linear ? std::vector<Dims>{{0}} : std::vector<Dims>();
}

class ZeroSkipper {
 public:
  Values operator()(Graph& graph, const Node& node, const Values& inputs) {
    if (std::ranges::any_of(inputs, [&](Value x) { return part_of(x) != nullptr; })) {
      for (const Dims& vanishing : vanishing_inputs(node)) {
        if (const auto parts = parts_for(node, inputs, vanishing))
          return {on_nonzeros(node, inputs, *parts)};
      }
    }
    Values results = replicate(graph, node, inputs);
    if (pads_gradient(node)) padded_.insert(results[0].id());
    return results;
  }

 private:
  /// Outside which `x` is zero, or null.
  const Window* part_of(Value x) const {
    return padded_.contains(x.id()) ? &x.node->as<UpdateSlice>()->window : nullptr;
  }

  /// Those that all the `vanishing` inputs agree on, unless they are zero throughout.
  std::optional<std::vector<Window>> parts_for(const Node& node, const Values& inputs,
                                               const Dims& vanishing) const {
    std::optional<std::vector<Window>> agreed;
    for (const int64_t i : vanishing) {
      if (is_zero(inputs[i])) continue;
      if (part_of(inputs[i]) == nullptr) return std::nullopt;
      const auto parts = tied_parts(node, i, *part_of(inputs[i]));
      if (!parts || (agreed && agreed != parts)) return std::nullopt;
      agreed = parts;
    }
    return agreed;
  }

  Value on_nonzeros(const Node& node, Values inputs, const std::vector<Window>& parts) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool has_part = part_of(inputs[i]) != nullptr && *part_of(inputs[i]) == parts[i];
      inputs[i] = has_part ? inputs[i].node->inputs[1] : slice(inputs[i], parts[i]);
    }
    const Value part = on_parts(node, inputs, parts.back());
    if (part.type() == node.types[0]) return part;
    const Value whole = update_slice(full(part.graph(), node.types[0], 0), parts.back(), part);
    padded_.insert(whole.id());
    return whole;
  }

  std::unordered_set<int> padded_;
};

}  // namespace

std::unique_ptr<Graph> skip_zeros(std::unique_ptr<Graph> graph) {
  if (std::ranges::none_of(graph->nodes(), pads_gradient)) return graph;
  return rewritten(*graph, ZeroSkipper());
}

}  // namespace porcini
