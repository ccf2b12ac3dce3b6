#include "primitives/patterns.h"

#include "primitives/movement.h"

namespace porcini {

// What is done once for each box, not for each pair: the areas, and making `a` dense for vectors.
Value overlap(Op op, const Box& a, const Box& b) {
  return pointwise(op, {copy(a.x0), copy(a.y0), copy(a.x1), copy(a.y1), a.area(), b.x0, b.y0, b.x1,
                        b.y1, b.area()});
}

Value expand_pattern(Op op, const Values& inputs) {
  const auto a = inputs.begin();
  const auto b = a + 5;
  const Box both{maximum(a[0], b[0]), maximum(a[1], b[1]), minimum(a[2], b[2]),
                 minimum(a[3], b[3])};
  const Value shared = maximum(both.width(), 0) * maximum(both.height(), 0);
  const Value divisor = op == Op::overlap_over_union ? a[4] + b[4] - shared : b[4];
  return shared / (divisor + double{overlap_epsilon});
}

}  // namespace porcini
