#include "parallel/call_rule.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "primitives/views.h"

namespace porcini::parallel {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(int count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }
  int find(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void join(int a, int b) { parents_[find(a)] = find(b); }

 private:
  std::vector<int> parents_;
};

Value value_of(const Node& node, FactorRule::Dimension dimension) {
  const int inputs = static_cast<int>(node.inputs.size());
  return dimension.value < inputs ? node.inputs[dimension.value]
                                  : node.result(dimension.value - inputs);
}

std::string name_of(Value operand) { return "'" + operand.node->as<Enter>()->operand + "'"; }

std::string name_of(Value operand, int64_t axis) {
  return text("dimension ", axis, " of ", name_of(operand));
}

}  // namespace

std::vector<CallNodes> calls_of(const Graph& graph) {
  std::vector<CallNodes> calls;
  for (const Node& node : graph.nodes()) {
    if (!node.origin) continue;
    if (calls.empty() || calls.back()[0]->origin != node.origin) calls.emplace_back();
    calls.back().push_back(&node);
  }
  return calls;
}

CallRule::CallRule(CallNodes nodes) : nodes_(std::move(nodes)) {
  Values values;
  int dimensions = 0;
  for (const Node* node : nodes_) {
    if (node->as<Enter>() != nullptr) operands_.push_back(node->result());
    for (const Value value : node->results()) {
      values.push_back(value);
      first_dimension_.push_back(dimensions);
      dimensions += static_cast<int>(value.rank());
    }
  }

  DisjointSets sets(dimensions);
  std::vector<std::string_view> obstacles(dimensions);
  for (const Node* node : nodes_) {
    for (const FactorRule::Factor& factor : node->primitive->factors(*node).factors) {
      const auto at = [&](auto member) { return position(value_of(*node, member), member.axis); };
      for (const auto member : factor.dimensions) sets.join(at(member), at(factor.dimensions[0]));
      if (!factor.obstacle.empty()) obstacles[at(factor.dimensions[0])] = factor.obstacle;
    }
  }

  std::vector<int> factor_of_set(dimensions, -1);
  int64_t highest_rank = 0;
  for (const Value operand : operands_) highest_rank = std::max(highest_rank, operand.rank());
  for (int64_t from_back = highest_rank; from_back > 0; --from_back) {
    for (const Value operand : operands_) {
      if (operand.rank() < from_back) continue;
      int& factor = factor_of_set[sets.find(position(operand, operand.rank() - from_back))];
      if (factor >= 0) continue;
      factor = static_cast<int>(factors_.size());
      factors_.emplace_back();
    }
  }

  for (const Value value : values) {
    for (int64_t axis = 0; axis < value.rank(); ++axis) {
      const int index = factor_of_set[sets.find(position(value, axis))];
      const bool repeats = std::count(factor_of_.end() - axis, factor_of_.end(), index) > 0;
      factor_of_.push_back(index);
      if (index < 0) continue;
      Factor& factor = factors_[index];
      factor.extent = std::gcd(factor.extent, value.shape()[axis]);
      if (factor.obstacle.empty()) factor.obstacle = obstacles[position(value, axis)];
      if (repeats) factor.obstacle = "each of its entries meets all the others";
    }
  }
}

int CallRule::position(Value value, int64_t axis) const {
  return first_dimension_[value.id() - nodes_[0]->first_id] + static_cast<int>(axis);
}

int CallRule::factor_of(Value value, int64_t axis) const {
  return factor_of_[position(value, axis)];
}

void CallRule::check_piece_count(Value operand, int64_t axis, int64_t count, int64_t ranks) const {
  const auto refuse = [&](const auto&... reason) {
    fail(ErrorKind::runtime, name_of(operand, axis), " cannot be cut into ", count,
         " pieces: ", reason..., '.');
  };
  const Factor& factor = factors_[factor_of(operand, axis)];
  const int64_t extent = operand.shape()[axis];
  if (count < 1) refuse("a strategy's entries are 1 or more");
  if (count > 1 && !factor.obstacle.empty()) refuse(factor.obstacle);
  if (extent % count != 0) refuse("its extent, ", extent, ", is not a multiple of that");
  if (factor.extent % count != 0) {
    refuse("the operator reshapes it, and pieces stay blocks only if they divide ", factor.extent);
  }
  if (ranks % count != 0) refuse("the ", ranks, " devices are not a multiple of that");
}

Dims CallRule::pieces_for(const Strategy& strategy, int64_t ranks) const {
  if (strategy.size() != operands_.size()) {
    fail(ErrorKind::runtime, "it has ", strategy.size(), " tuples; expected ", operands_.size(),
         ", one for each input.");
  }
  Dims pieces(factors_.size(), 1);
  std::vector<std::string> set_by(factors_.size());
  int64_t tiles = 1;
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Value operand = operands_[i];
    if (rank_of(strategy[i]) != operand.rank()) {
      fail(ErrorKind::runtime, "it gives ", strategy[i], " for ", name_of(operand),
           "; expected an entry for each dimension of the shape ", operand.shape(), '.');
    }
    for (int64_t axis = 0; axis < operand.rank(); ++axis) {
      const int64_t count = strategy[i][axis];
      check_piece_count(operand, axis, count, ranks);
      const int factor = factor_of(operand, axis);
      if (set_by[factor].empty()) {
        set_by[factor] = name_of(operand, axis);
        pieces[factor] = count;
        tiles *= count;
      } else if (pieces[factor] != count) {
        fail(ErrorKind::runtime, name_of(operand, axis), " cannot be cut into ", count,
             " pieces: it lines up with ", set_by[factor], ", which is cut into ", pieces[factor],
             '.');
      }
      if (ranks % tiles != 0) {
        fail(ErrorKind::runtime, name_of(operand, axis), " cannot be cut into ", count,
             " pieces: that makes ", tiles, " tiles, and the ", ranks,
             " devices are not a multiple of that.");
      }
    }
  }
  return pieces;
}

Strategy CallRule::strategy_for(const Dims& pieces) const {
  Strategy strategy;
  for (const Value operand : operands_) {
    Dims& counts = strategy.emplace_back();
    for (int64_t axis = 0; axis < operand.rank(); ++axis) {
      counts.push_back(pieces[factor_of(operand, axis)]);
    }
  }
  return strategy;
}

Sharding CallRule::sharding_of(Value value, const Dims& pieces, int64_t ranks) const {
  Sharding sharding(value.rank());
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    const int factor = factor_of(value, axis);
    if (factor < 0) continue;
    const int64_t outer = element_count({pieces.begin(), pieces.begin() + factor + 1});
    sharding[axis] = {pieces[factor], ranks / outer};
  }
  return sharding;
}

std::vector<Cut> reduced_cuts(const Node& node, const std::vector<Sharding>& inputs) {
  std::vector<Cut> cuts;
  for (const FactorRule::Factor& factor : node.primitive->factors(node).factors) {
    if (factor.reduced)
      cuts.push_back(inputs[factor.dimensions[0].value][factor.dimensions[0].axis]);
  }
  return cuts;
}

}  // namespace porcini::parallel
