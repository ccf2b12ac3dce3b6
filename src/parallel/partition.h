#pragma once

#include "parallel/plan.h"

namespace porcini::parallel {

/// The program of one rank: from its tiles of the inputs to its tiles of the outputs. Every rank's
/// has the same collectives, in the same order.
std::unique_ptr<Graph> partition(const Plan& plan, int64_t rank);

}  // namespace porcini::parallel
