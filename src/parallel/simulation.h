#pragma once

#include "parallel/plan.h"

namespace porcini::parallel {

/// One graph that deals out the global inputs, runs the program of every rank, with each collective
/// replaced by what it computes, and assembles the global outputs from the ranks' tiles.
///
/// With a `rank`, the arguments and the results are its tiles, and every rank has those arguments.
/// What several ranks compute alike is computed once.
std::unique_ptr<Graph> simulation(const Plan& plan, std::optional<int64_t> rank = {});

}  // namespace porcini::parallel
