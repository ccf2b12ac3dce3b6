// Trigonometric, hyperbolic and special functions, beyond those that every network uses.

#include "primitives/special.h"

#include "operators/families.h"
#include "primitives/iterated.h"

namespace porcini {
namespace {

using Formula = std::function<Value(Value)>;

/// Computes half precision in float32 throughout, and rounds once.
Operator of_floats(std::string_view name, const char* doc, Formula formula) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"x"}},
      .body = [formula = std::move(formula)](const Call& call) -> Values {
        const Value x = call.tensor("x", dtypes::floats);
        return {cast(formula(widen(x)), x.dtype())};
      },
  };
}

Formula just(Op op) {
  return [op](Value x) { return pointwise(op, {x}); };
}

Value atan(Value x) { return binary(Op::atan2, x, 1); }

/// The power is applied in two halves, since it overflows before the result does.
Value bessel_i(int order, Value x) {
  const Value half = pointwise(Op::exp, {pointwise(Op::absolute, {x}) * 0.5});
  const Value scaled = scaled_bessel_i(order, minimum(maximum(x, -1e4), 1e4));
  return with_slope(scaled * half * half, x, [order](Value x, Value) {
    const Value above = bessel_i(order + 1, x);
    return order == 0 ? above : (bessel_i(order - 1, x) + above) * 0.5;
  });
}

Operator incomplete_gamma(std::string_view name, const char* side, Iterated::Function function) {
  return {
      .name = name,
      .doc = text("The share of the integral of t^(a - 1) exp(-t) that lies ", side, " x."),
      .inputs = {{"a"}, {"x"}},
      .body = [function](const Call& call) -> Values {
        const Value a = call.tensor("a", dtypes::floats);
        const Value x = call.tensor("x", {a.dtype()});
        return {cast(iterated(function, cast(a, DType::f64), cast(x, DType::f64)), a.dtype())};
      },
  };
}

}  // namespace

void define_special(Registry& registry) {
  registry.insert(
      registry.end(),
      {
          of_floats("Tan", "The tangent of x radians.", tan),
          of_floats("Asin", "The angle from -pi/2 to pi/2 whose sine is x.", asin),
          of_floats("ACos", "The angle from 0 to pi whose cosine is x.", acos),
          of_floats("Atan", "The angle from -pi/2 to pi/2 whose tangent is x.", atan),
          of_floats("Sinh", "The hyperbolic sine.", sinh),
          of_floats("Cosh", "The hyperbolic cosine.", cosh),
          of_floats("Asinh", "The inverse of the hyperbolic sine.", asinh),
          of_floats("Acosh", "The inverse of the hyperbolic cosine, 0 or more.", acosh),
          of_floats("Atanh", "The inverse of the hyperbolic tangent.", atanh),
          of_floats("Erfc", "1 - erf(x), accurate where that is small.", just(Op::erfc)),
          of_floats("Erfinv", "The inverse of Gauss's error function.", erfinv),
          of_floats("Lgamma", "The logarithm of the gamma function's magnitude.", just(Op::lgamma)),
          of_floats("Digamma", "The derivative of Lgamma.", digamma),
          incomplete_gamma("Igamma", "below", Iterated::Function::lower_gamma),
          incomplete_gamma("Igammac", "above", Iterated::Function::upper_gamma),
          of_floats("BesselI0", "The modified Bessel function of the first kind and order 0.",
                    [](Value x) { return bessel_i(0, x); }),
          of_floats("BesselI1", "The modified Bessel function of the first kind and order 1.",
                    [](Value x) { return bessel_i(1, x); }),
          of_floats("BesselI0e", "BesselI0 times exp(-|x|).",
                    [](Value x) { return scaled_bessel_i(0, x); }),
          of_floats("BesselI1e", "BesselI1 times exp(-|x|).",
                    [](Value x) { return scaled_bessel_i(1, x); }),
      });
}

}  // namespace porcini
