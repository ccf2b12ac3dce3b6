#pragma once

#include "ir/graph.h"

// A steady input is one that seldom changes between runs, such as a weight in inference. What is
// computed from those alone need not be computed in every run.

namespace porcini {

/// Whether each value follows from the steady inputs alone.
ValueMap<uint8_t> find_steady(const Graph& graph, const std::vector<bool>& inputs);

struct Hoisted {
  /// Of the same inputs. Null if nothing is worth keeping between runs.
  std::unique_ptr<Graph> prologue;
  /// It takes the prologue's outputs after the other inputs.
  std::unique_ptr<Graph> rest;
};

Hoisted hoist_steady(std::unique_ptr<Graph> graph, const std::vector<bool>& inputs);

}  // namespace porcini
