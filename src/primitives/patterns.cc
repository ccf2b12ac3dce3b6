#include "primitives/patterns.h"

namespace porcini {
namespace {

/// Both corners lie inside it, so a side is one longer than their distance.
struct Box {
  Value x0, y0, x1, y1;

  Value width() const { return x1 - x0 + 1; }
  Value height() const { return y1 - y0 + 1; }
  Value area() const { return width() * height(); }
};

}  // namespace

Value expand_pattern(Op op, const Values& inputs) {
  const Box a{inputs[0], inputs[1], inputs[2], inputs[3]};
  const Box b{inputs[4], inputs[5], inputs[6], inputs[7]};
  const Box both{maximum(a.x0, b.x0), maximum(a.y0, b.y0), minimum(a.x1, b.x1),
                 minimum(a.y1, b.y1)};
  const Value overlap = maximum(both.width(), 0) * maximum(both.height(), 0);
  const Value divisor = op == Op::overlap_over_union ? a.area() + b.area() - overlap : b.area();
  return overlap / (divisor + double{overlap_epsilon});
}

}  // namespace porcini
