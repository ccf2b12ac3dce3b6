#pragma once

#include "parallel/decisions.h"
#include "parallel/elimination.h"

namespace porcini::parallel {

/// An estimate of the seconds that one rank spends on the graph: on arithmetic, on the memory that
/// it touches, on combining partial results, and on redistribution.
Problem seconds_of(const Graph& graph, const Settings& settings, const Decisions& decisions);

/// Adds `price` for each byte that a rank keeps for long: its inputs, and what the gradients read
/// of the forward pass. Other operands and results add a part of that.
Problem with_memory_price(Problem problem, const Graph& graph, const Decisions& decisions,
                          double price);

}  // namespace porcini::parallel
