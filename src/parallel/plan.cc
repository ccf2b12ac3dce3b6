#include "parallel/plan.h"

#include <cmath>
#include <span>

#include "core/error.h"
#include "parallel/cost_model.h"
#include "parallel/footprint.h"

namespace porcini::parallel {
namespace {

// Seconds for a byte: from a price that changes no plan to one that time is nothing beside.
constexpr double lowest_price = 1e-12;
constexpr double price_ratio = 4;
constexpr int prices = 12;

/// MindSpore's `gradients_mean`.
void average_gradients(Plan& plan) {
  std::map<int, int64_t> copies;
  for (int i = 0; i < std::ssize(plan.settings.inputs); ++i) {
    if (!plan.settings.inputs[i].averages_gradient) continue;
    copies[plan.graph.inputs()[i].id()] = plan.copies_in_use[i];
  }
  for (const Plan::Call& call : plan.calls) {
    for (const auto& [gradient, value] : call.origin->twins) {
      const int64_t index = gradient - std::ssize(call.operands);
      const auto found = copies.find(call.operands[value].node->inputs[0].id());
      if (index < 0 || found == copies.end() || found->second == 1) continue;
      const Value result = call.results[index];
      plan.departures[result.id()] = {plan.placements[result], found->second};
    }
  }
}

Plan plan_for(const Graph& graph, const Settings& settings, const Decisions& decisions,
              const std::vector<int>& options) {
  Plan plan{graph, settings, ValueMap<Placement>(graph)};
  for (const Node& node : graph.nodes()) {
    for (int i = 0; i < std::ssize(node.types); ++i) {
      const Value value = node.result(i);
      plan.placements[value] = decisions.placement(value, decisions.seat_of(value), options);
    }
  }
  for (const CallRule& call : decisions.calls()) {
    const bool leads = decisions.leads(static_cast<int>(plan.calls.size()));
    plan.calls.push_back({call.nodes()[0]->origin, call.operands(), call.results(), leads});
    if (!call.origin().out_strategy) continue;
    for (const Value result : call.results()) {
      plan.departures[result.id()] = {
          decisions.placement(result, decisions.seat_after(result), options)};
    }
  }
  for (int i = 0; i < std::ssize(graph.inputs()); ++i) {
    plan.copies_in_use.push_back(decisions.copies_in_use(i, options));
  }
  average_gradients(plan);

  for (const Value result : std::span(graph.outputs).first(plan.result_count())) {
    const std::optional<Sharding> asked = settings.delivery_of(plan.outputs.size(), result.shape());
    plan.outputs.push_back({asked.value_or(plan.placement_after(result).sharding)});
  }
  for (const int input : settings.written) {
    plan.outputs.push_back(plan.placements[graph.inputs()[input]]);
  }
  return plan;
}

Footprint worst_footprint(const Plan& plan) {
  Footprint worst;
  for (int64_t rank = 0; rank < plan.all_ranks(); rank += plan.settings.ranks) {
    Footprint each = footprint_of(plan, rank);
    if (each.peak_bytes >= worst.peak_bytes) worst = std::move(each);
  }
  return worst;
}

/// The options at the lowest price of memory at which they fit.
std::vector<int> fitting_options(const Graph& graph, const Settings& settings,
                                 const Decisions& decisions, const Problem& seconds,
                                 std::vector<int> options) {
  Footprint least = worst_footprint(plan_for(graph, settings, decisions, options));
  for (int step = 0; least.peak_bytes > *settings.memory_limit; ++step) {
    if (step == prices) {
      fail(ErrorKind::runtime, "the plan does not fit: rank ", least.rank, " needs ",
           least.peak_bytes, " bytes; expected at most ", *settings.memory_limit,
           ". Its parameters take ", least.parameter_bytes, ". The largest block, of ",
           least.largest_bytes, ", is ", least.largest, '.');
    }
    const double price = lowest_price * std::pow(price_ratio, step);
    std::vector<int> next = minimize(with_memory_price(seconds, graph, decisions, price)).options;
    if (next == options) continue;
    options = std::move(next);
    Footprint found = worst_footprint(plan_for(graph, settings, decisions, options));
    if (found.peak_bytes < least.peak_bytes) least = std::move(found);
  }
  return options;
}

}  // namespace

const Placement& Plan::placement_after(Value value) const {
  const auto found = departures.find(value.id());
  return found == departures.end() ? placements[value] : found->second.placement;
}

Plan make_plan(const Graph& graph, const Settings& settings) {
  const Decisions decisions(graph, settings);
  const Problem seconds = seconds_of(graph, settings, decisions);
  auto [options, lower_bound] = minimize(seconds);
  if (settings.memory_limit)
    options = fitting_options(graph, settings, decisions, seconds, options);
  Plan plan = plan_for(graph, settings, decisions, options);
  plan.seconds = seconds.cost_of(options);
  plan.least_seconds = lower_bound;
  return plan;
}

Problem problem_of(const Graph& graph, const Settings& settings) {
  return seconds_of(graph, settings, Decisions(graph, settings));
}

}  // namespace porcini::parallel
