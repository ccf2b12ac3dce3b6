#pragma once

#include <functional>

#include "primitives/pointwise.h"

// Functions that are formulas of the pointwise operations. Each takes float32 or float64.

namespace porcini {

/// (y, x): `y`, which a formula made from `x` element by element. Its derivative is `slope`, not
/// the formula's, which may be an approximation or have branches that are not finite.
struct WithSlope final : Primitive {
  using Slope = std::function<Value(Value x, Value y)>;
  Slope slope;

  explicit WithSlope(Slope slope) : slope(std::move(slope)) {}
  std::string describe() const override { return "with_slope"; }
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override { return broadcast_factors(node); }
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

Value with_slope(Value y, Value x, WithSlope::Slope slope);

Value sqrt(Value x);
/// 1 / sqrt(x).
Value rsqrt(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value sinh(Value x);
Value cosh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);
Value erfinv(Value x);
/// The derivative of lgamma. It takes any float.
Value digamma(Value x);
/// The modified Bessel function of the first kind, times exp(-|x|).
Value scaled_bessel_i(int order, Value x);

}  // namespace porcini
