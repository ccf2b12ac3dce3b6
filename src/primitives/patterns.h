#pragma once

#include "primitives/pointwise.h"

// A pattern is a hot pointwise formula that a back end may run as one tuned instruction.

namespace porcini {

/// Added to the divisor of an overlap, so that two empty boxes give zero.
inline constexpr float overlap_epsilon = 1e-10F;

/// Both corners lie inside it, so a side is one longer than their distance.
struct Box {
  Value x0, y0, x1, y1;

  Value width() const { return x1 - x0 + 1; }
  Value height() const { return y1 - y0 + 1; }
  Value area() const { return width() * height(); }
};

/// The area that float32 boxes share, over that of their union or of `b`, as `op` says.
Value overlap(Op op, const Box& a, const Box& b);

/// What the pattern `op` computes, in simpler primitives.
Value expand_pattern(Op op, const Values& inputs);

}  // namespace porcini
