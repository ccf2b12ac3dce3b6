#include "parallel/plan.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "parallel/cost_model.h"

namespace porcini::parallel {
namespace {

/// The most pieces that `factor` can be cut into, of which every other choice is a divisor.
int64_t most_pieces(const CallRule::Factor& factor, int64_t ranks) {
  return factor.obstacle.empty() ? std::gcd(factor.extent, ranks) : 1;
}

/// Dimension 0 of the first tensor, over as many ranks as it allows.
Dims batch_pieces(const CallRule& rule, int64_t ranks) {
  Dims pieces(rule.factors().size(), 1);
  const auto first = std::ranges::find_if(rule.operands(), [](Value x) { return x.rank() > 0; });
  if (first != rule.operands().end()) {
    const int factor = rule.factor_of(*first, 0);
    pieces[factor] = most_pieces(rule.factors()[factor], ranks);
  }
  return pieces;
}

/// Visits every legal way to finish `pieces`, those that cut earlier factors more first.
template <class Visit>
void for_each_choice(const CallRule& rule, Dims& pieces, int64_t spare_ranks, const Visit& visit) {
  if (pieces.size() == rule.factors().size()) return visit(pieces);
  const int64_t most = most_pieces(rule.factors()[pieces.size()], spare_ranks);
  for (int64_t count = most; count >= 1; --count) {
    if (most % count != 0) continue;
    pieces.push_back(count);
    for_each_choice(rule, pieces, spare_ranks / count, visit);
    pieces.pop_back();
  }
}

/// Rank r has piece `r % n`, so that the copies come first in the device matrix. A dimension that
/// cannot be cut as asked stays whole.
Sharding arriving_in(const Dims& pieces, const Shape& shape) {
  Sharding sharding(shape.size());
  for (size_t axis = 0; axis < std::min(pieces.size(), shape.size()); ++axis) {
    if (shape[axis] % pieces[axis] == 0) sharding[axis].pieces = pieces[axis];
  }
  return sharding;
}

class Planner {
 public:
  Planner(const Graph& graph, const Settings& settings) : settings_(settings), placed_(graph) {
    for (size_t i = 0; i < settings.arguments.size(); ++i) {
      const Value argument = graph.inputs().at(i);
      placed_[argument] = arriving_in(settings.arguments[i], argument.shape());
    }
  }

  Plan::Choice place(const CallRule& rule) {
    const Dims pieces = choose(rule);
    for (const Node* node : rule.nodes()) {
      for (const Value value : node->results()) {
        placed_[value] = rule.sharding_of(value, pieces, settings_.ranks);
      }
    }
    for (const Value operand : rule.operands()) {
      std::optional<Sharding>& source = placed_[operand.node->inputs[0]];
      if (!source) source = placed_[operand];
    }
    return {rule.nodes()[0]->origin, rule.strategy_for(pieces)};
  }

  Sharding sharding_of(Value value) const {
    return placed_[value].value_or(Sharding(value.rank()));
  }

  Sharding delivery_of(Value result) const {
    switch (settings_.delivery) {
      case Settings::Delivery::by_batch: return arriving_in({settings_.ranks}, result.shape());
      case Settings::Delivery::whole: return Sharding(result.rank());
      default: return sharding_of(result);
    }
  }

 private:
  Dims choose(const CallRule& rule) const {
    const Origin& call = rule.origin();
    if (!call.strategy)
      return settings_.searches ? cheapest(rule) : batch_pieces(rule, settings_.ranks);
    const std::string where = call.location.empty() ? "" : " at " + call.location;
    return blaming(text(call.name, where, ", with the strategy ", *call.strategy), [&] {
      Dims pieces = rule.pieces_for(*call.strategy, settings_.ranks);
      if (!uses_ranks_well(pieces)) {
        fail(ErrorKind::runtime, "it makes ", element_count(pieces), " tiles; expected 1 or ",
             settings_.ranks, " in auto_parallel mode, unless fully_use_devices is False.");
      }
      return pieces;
    });
  }

  bool uses_ranks_well(const Dims& pieces) const {
    const int64_t tiles = element_count(pieces);
    return !settings_.searches || !settings_.fully_uses_ranks || tiles == 1 ||
           tiles == settings_.ranks;
  }

  Dims cheapest(const CallRule& rule) const {
    std::vector<std::optional<Sharding>> operands;
    for (const Value operand : rule.operands())
      operands.push_back(placed_[operand.node->inputs[0]]);
    std::optional<double> least;
    Dims best;
    Dims pieces;
    for_each_choice(rule, pieces, settings_.ranks, [&](const Dims& choice) {
      if (!uses_ranks_well(choice)) return;
      const double seconds = call_seconds(rule, choice, settings_.ranks, operands);
      if (least && seconds >= *least) return;
      least = seconds;
      best = choice;
    });
    return best;
  }

  const Settings& settings_;
  ValueMap<std::optional<Sharding>> placed_;
};

}  // namespace

Plan make_plan(const Graph& graph, const Settings& settings) {
  Plan plan{graph, settings.ranks, ValueMap<Sharding>(graph)};
  Planner planner(graph, settings);
  for (CallNodes& nodes : calls_of(graph)) {
    plan.choices.push_back(planner.place(CallRule(std::move(nodes))));
  }
  for (const Node& node : graph.nodes()) {
    for (const Value value : node.results()) plan.shardings[value] = planner.sharding_of(value);
  }
  for (const Value output : graph.outputs) {
    const bool is_result = std::ssize(plan.outputs) < settings.results;
    plan.outputs.push_back(is_result ? planner.delivery_of(output) : planner.sharding_of(output));
  }
  return plan;
}

}  // namespace porcini::parallel
