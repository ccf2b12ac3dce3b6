#pragma once

#include "parallel/plan.h"

namespace porcini::parallel {

/// The program of one rank, from its tiles of the inputs to its tiles of the outputs. An input that
/// its stage does not have is a vector of no elements. After the results come some that mean
/// nothing, and then the parameters' new values.
///
/// The collectives of all the ranks are in one common order, so blocking ones never deadlock.
std::unique_ptr<Graph> partition(const Plan& plan, int64_t rank);

/// Builds the programs of all the ranks, but only one of those that differ just in their numbers.
/// Returns how many it built.
int64_t partition_all(const Plan& plan);

}  // namespace porcini::parallel
