#pragma once

#include "parallel/plan.h"

namespace porcini::parallel {

/// One graph that deals out the global inputs, runs the program of every rank, with each collective
/// replaced by what it computes, and assembles the global outputs from the ranks' tiles.
///
/// The first `own_outputs` outputs are not assembled: they are the tiles of `rank`.
std::unique_ptr<Graph> simulation(const Plan& plan, int own_outputs = 0, int64_t rank = 0);

}  // namespace porcini::parallel
