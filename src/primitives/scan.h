#pragma once

#include "core/scalar.h"
#include "primitives/op.h"
#include "primitives/routine.h"

namespace porcini {

/// (x): the running add, multiply, maximum or minimum along `axis`, from its end if `reverse`.
///
/// (x, weights), for add: y[i] = x[i] + weights[i] * y[i - 1]. That recurrence is the gradient of
/// each of them, and its own, with no division by an element that may be zero.
struct Scan final : Routine {
  Op op;
  int64_t axis;
  bool reverse;

  Scan(Op op, int64_t axis, bool reverse) : op(op), axis(axis), reverse(reverse) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// Floats are summed in float64, and each result is rounded from that.
Value cumulative(Op op, Value x, int64_t axis, bool reverse = false);

/// Each entry's predecessor along `axis`, or its successor if `reverse`. The first gets `fill`.
Value preceding(Value x, int64_t axis, bool reverse, Scalar fill);

}  // namespace porcini
