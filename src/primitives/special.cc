#include "primitives/special.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "core/polynomial.h"

namespace porcini {
namespace {

using std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double half_root_pi = 0.5 / std::numbers::inv_sqrtpi;

Value of(Op op, Value x) { return pointwise(op, {x}); }
bool is_single(Value x) { return x.dtype() == DType::f32; }

/// An odd function, given what it is at the absolute value of `x`.
Value odd(Value x, Value at_size) { return select(less(x, 0), -at_size, at_size); }

/// Unlike `1 - x * x`, it is accurate near 1.
Value one_minus_square(Value x) { return (1 - x) * (1 + x); }

/// `coefficients` go from the highest power down.
Value polynomial(const std::vector<double>& coefficients, Value x) {
  Value sum = coefficients[0] * x + coefficients[1];
  for (size_t i = 2; i < coefficients.size(); ++i) sum = sum * x + coefficients[i];
  return sum;
}

/// log(1 + `excess`), where that sum approaches 2 * `x` and may overflow before `x` does.
Value log_of_nearly_twice(Value x, Value excess) {
  const Value is_huge = less(1e18, x);
  const Value logarithm = of(Op::log1p, select(is_huge, x, excess));
  return select(is_huge, logarithm + std::numbers::ln2, logarithm);
}

/// Half the absolute value. Past the bound, sinh and cosh overflow but the exp of this does not.
Value half_size(Value x) { return minimum(of(Op::absolute, x) * 0.5, is_single(x) ? 80 : 700); }

/// I(x) exp(-x) / x^order by Poisson's integral, whose integrand is periodic, so that the trapezoid
/// rule is exact to the last bit.
long double bessel_integral(int order, long double x) {
  const int steps = 24 + static_cast<int>(5 * std::sqrt(x));
  long double sum = 0;
  for (int i = 0; i < steps; ++i) {
    const long double angle = (i + 0.5L) * std::numbers::pi_v<long double> / steps;
    const long double half_chord = std::sin(angle / 2);
    sum += std::exp(-2 * x * half_chord * half_chord) * std::pow(std::sin(angle), 2 * order);
  }
  for (int factor = 1; factor < 2 * order; factor += 2) sum /= factor;
  return sum / steps;
}

}  // namespace

Gradient WithSlope::gradient(const Node& node, size_t input, const Flow& flow) const {
  return input == 0 ? Gradient() : flow.dy[0] * slope(node.inputs[1], flow.y[0]);
}

Value with_slope(Value y, Value x, WithSlope::Slope slope) {
  return x.graph().add<WithSlope>({y, x}, std::move(slope)).result();
}

Value sqrt(Value x) { return pointwise(Op::sqrt, {x}); }
Value rsqrt(Value x) { return 1 / sqrt(x); }

Value tan(Value x) {
  return with_slope(of(Op::sin, x) / of(Op::cos, x), x, [](Value, Value y) { return 1 + y * y; });
}

Value asin(Value x) {
  return with_slope(binary(Op::atan2, x, sqrt(one_minus_square(x))), x,
                    [](Value x, Value) { return 1 / sqrt(one_minus_square(x)); });
}

Value acos(Value x) {
  return with_slope(binary(Op::atan2, sqrt(one_minus_square(x)), x), x,
                    [](Value x, Value) { return -1 / sqrt(one_minus_square(x)); });
}

// It is 2 sinh(x / 2) cosh(x / 2), which neither cancels near zero nor overflows early.
Value sinh(Value x) {
  const Value excess = of(Op::expm1, half_size(x));
  const Value power = excess + 1;
  const Value inverse = 1 / power;
  return with_slope(odd(x, (excess + excess * inverse) * ((power + inverse) * 0.5)), x,
                    [](Value x, Value) { return cosh(x); });
}

Value cosh(Value x) {
  const Value power = of(Op::exp, half_size(x));
  const Value half = power * 0.5 * power;
  return with_slope(half + 0.25 / half, x, [](Value x, Value) { return sinh(x); });
}

Value asinh(Value x) {
  const Value size = of(Op::absolute, x);
  const Value excess = size + x * x / (1 + sqrt(1 + x * x));
  return with_slope(odd(x, log_of_nearly_twice(size, excess)), x,
                    [](Value x, Value) { return 1 / sqrt(1 + x * x); });
}

Value acosh(Value x) {
  const auto root = [](Value x) { return sqrt(x - 1) * sqrt(x + 1); };
  return with_slope(log_of_nearly_twice(x, x - 1 + root(x)), x,
                    [=](Value x, Value) { return 1 / root(x); });
}

Value atanh(Value x) {
  const Value size = of(Op::absolute, x);
  return with_slope(odd(x, 0.5 * of(Op::log1p, (size + size) / (1 - size))), x,
                    [](Value x, Value) { return 1 / one_minus_square(x); });
}

// Winitzki's formula gives three digits, and each step of Halley's method triples them.
Value erfinv(Value x) {
  const auto slope = [](Value /*x*/, Value y) { return half_root_pi * of(Op::exp, y * y); };
  constexpr double fit = 0.147;
  const Value size = of(Op::absolute, x);
  const Value logarithm = of(Op::log1p, -x * x);
  const Value middle = 2 / (pi * fit) + logarithm * 0.5;
  Value y = sqrt(sqrt(middle * middle - logarithm / fit) - middle);
  for (int i = 0; i < (is_single(x) ? 2 : 3); ++i) {
    const Value miss = select(less(size, 0.5), of(Op::erf, y) - size, 1 - size - of(Op::erfc, y));
    const Value step = miss * slope(x, y);
    y = y - step / (1 + y * step);
  }
  return with_slope(odd(x, select(equal(size, 1), infinity, y)), x, slope);
}

// A negative argument is reflected, and then moved up to where the asymptotic series is exact.
Value digamma(Value x) {
  const Value wide = cast(x, DType::f64);
  const Value is_negative = less(wide, 0);
  const Value positive = select(is_negative, 1 - wide, wide);
  constexpr int shift = 10;
  const Value far = positive + shift;
  const Value small = 1 / (far * far);
  const std::vector<double> series{1. / 12,  -691. / 32760, 1. / 132, -1. / 240,
                                   1. / 252, -1. / 120,     1. / 12,  0};
  Value y = of(Op::log, far) - 0.5 / far - polynomial(series, small);
  for (int i = 0; i < shift; ++i) y = y - 1 / (positive + i);
  const Value fraction = select(is_negative, wide - of(Op::rint, wide), 0.25);
  const Value cotangent = of(Op::cos, pi * fraction) / of(Op::sin, pi * fraction);
  const Value reflected = select(equal(fraction, 0), std::nan(""), y - pi * cotangent);
  return cast(select(is_negative, reflected, y), x.dtype());
}

// What is left after its behaviour at zero and at infinity is taken out is smooth in a variable
// that maps the half line to [-1, 1].
Value scaled_bessel_i(int order, Value x) {
  constexpr int middle = 8;
  const std::vector<double> rest = fit_polynomial(is_single(x) ? 22 : 48, [&](long double t) {
    const long double size = middle * (1 + t) / (1 - t);
    return bessel_integral(order, size) * std::pow(size + 1, order + 0.5L);
  });
  const Value size = of(Op::absolute, x);
  Value y = polynomial(rest, 1 - 2 * middle / (size + middle)) / sqrt(size + 1);
  for (int i = 0; i < order; ++i) y = y * select(equal(size, infinity), 1, x / (size + 1));
  return with_slope(y, x, [order](Value x, Value y) {
    const Value above = scaled_bessel_i(order + 1, x);
    const Value mean = order == 0 ? above : (scaled_bessel_i(order - 1, x) + above) * 0.5;
    return mean - select(equal(x, 0), 0, odd(x, y));
  });
}

}  // namespace porcini
