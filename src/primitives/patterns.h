#pragma once

#include "primitives/pointwise.h"

// A pattern is a hot pointwise formula that a back end may run as one tuned instruction.

namespace porcini {

/// Added to the divisor of an overlap, so that two empty boxes give zero.
inline constexpr float overlap_epsilon = 1e-10F;

/// What the pattern `op` computes, in simpler primitives.
Value expand_pattern(Op op, const Values& inputs);

}  // namespace porcini
