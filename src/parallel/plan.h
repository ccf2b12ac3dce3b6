#pragma once

#include <iosfwd>

#include "parallel/sharding.h"

namespace porcini::parallel {

struct Settings {
  int64_t ranks = 1;
  /// Choose the strategies that the user left open by the cost model, not by the batch dimension.
  bool searches = false;
  /// In a search, each strategy uses every rank or one.
  bool fully_uses_ranks = true;

  /// The pieces that each argument arrives in. The graph's other inputs take their first reader's.
  Strategy arguments = {};
  /// How many of the outputs go to the caller, and how they should lie.
  int results = 0;
  enum class Delivery { as_computed, by_batch, whole } delivery = Delivery::as_computed;
};

/// Where every value of a graph lies.
struct Plan {
  struct Choice {
    std::shared_ptr<const Origin> call;
    Strategy strategy;
  };

  const Graph& graph;
  int64_t ranks;
  ValueMap<Sharding> shardings;
  /// Of the outputs as they are returned.
  std::vector<Sharding> outputs = {};
  std::vector<Choice> choices = {};
};

/// Chooses call by call, each given those before. Raises for a strategy that is illegal.
Plan make_plan(const Graph& graph, const Settings& settings);

}  // namespace porcini::parallel
