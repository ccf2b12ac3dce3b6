#pragma once

#include <map>

#include "parallel/elimination.h"
#include "parallel/settings.h"

namespace porcini::parallel {

/// Where every value of a graph lies.
struct Plan {
  struct Call {
    std::shared_ptr<const Origin> origin;
    Values operands;
    Values results;
    /// Its strategy was given or decided, and does not just follow another's.
    bool leads;
  };

  /// What happens to a result as it leaves its call.
  struct Departure {
    Placement placement;
    int64_t divisor = 1;
  };

  const Graph& graph;
  Settings settings;
  ValueMap<Placement> placements;
  /// By value id. Most results have none.
  std::map<int, Departure> departures = {};
  /// Of the outputs as they are returned.
  std::vector<Placement> outputs = {};
  std::vector<Call> calls = {};
  /// For each input, how many copies of it its first reader has.
  Dims copies_in_use = {};

  /// The estimate for one run, and what no plan can beat. They are equal if this is proved best.
  double seconds = 0;
  double least_seconds = 0;

  int64_t all_ranks() const { return settings.ranks * settings.stages; }
  size_t result_count() const { return graph.outputs.size() - settings.written.size(); }
  /// As other calls find it.
  const Placement& placement_after(Value value) const;
};

/// The cheapest plan that it can find. Raises for a strategy that is illegal, or if nothing fits in
/// the memory limit.
Plan make_plan(const Graph& graph, const Settings& settings);

/// What that minimises, where memory is no limit.
Problem problem_of(const Graph& graph, const Settings& settings);

}  // namespace porcini::parallel
