// Pointwise operators of one input.

#include <limits>

#include "operators/families.h"
#include "primitives/special.h"

namespace porcini {
namespace {

using Formula = std::function<Value(Value)>;

Formula just(Op op) {
  return [op](Value x) { return pointwise(op, {x}); };
}

/// Computes half precision in float32 throughout, and rounds once.
Formula in_float32(Formula formula) {
  return [formula = std::move(formula)](Value x) { return cast(formula(widen(x)), x.dtype()); };
}

/// An integer is whole already.
Formula rounding(Op op) {
  return [op](Value x) { return dtypes::integers.has(x.dtype()) ? x : pointwise(op, {x}); };
}

Operator of_one(std::string_view name, const char* doc, DTypeSet allowed, Formula formula) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"x"}},
      .body = [allowed, formula = std::move(formula)](const Call& call) -> Values {
        return {formula(call.tensor("x", allowed))};
      },
  };
}

bool is_complex(Value x) { return dtypes::complexes.has(x.dtype()); }
Value absolute(Value x) { return pointwise(is_complex(x) ? Op::magnitude : Op::absolute, {x}); }
Value real(Value x) { return is_complex(x) ? pointwise(Op::real, {x}) : x; }

Value imag(Value x) { return is_complex(x) ? pointwise(Op::imag, {x}) : zeros_like(x); }

Value conjugate(Value x) { return is_complex(x) ? binary(Op::complex, real(x), -imag(x)) : x; }

Value sign(Value x) { return select(less(0, x), 1, select(less(x, 0), -1, stop_gradient(x))); }
Value reciprocal(Value x) { return 1 / x; }

Value toward_zero(Value x) {
  if (dtypes::integers.has(x.dtype())) return x;
  return select(less(x, 0), pointwise(Op::ceil, {x}), pointwise(Op::floor, {x}));
}

/// From 40 on it rounds to 1, even in float64, so nothing need overflow.
Value sigmoid(Value x) {
  const Value power = pointwise(Op::exp, {minimum(x, 40)});
  return with_slope(power / (1 + power), x, [](Value /*x*/, Value y) { return y * (1 - y); });
}

/// Its slope is read from the result, so that the input need not be kept.
Value clamp_to_six(Value x) {
  const auto slope = [](Value /*x*/, Value y) { return cast(less(0, y) & less(y, 6), y.dtype()); };
  return with_slope(minimum(6, maximum(0, x)), x, slope);
}

Value as_float(Value x) { return dtypes::floats.has(x.dtype()) ? x : cast(x, DType::f32); }
constexpr double infinity = std::numeric_limits<double>::infinity();
Value is_infinite(Value x) { return equal(absolute(as_float(x)), infinity); }
Value is_finite(Value x) { return less(absolute(as_float(x)), infinity); }

/// All ones, cast to bool, is true.
Value invert(Value x) { return binary(Op::bit_xor, x, -1); }

/// Adds the bits up in ever wider fields.
Value population_count(Value x) {
  const int64_t width = 8 * size_of(x.dtype());
  Value sums = cast(x, DType::u64) & (~uint64_t{0} >> (64 - width));
  for (int64_t field = 1; field < width; field *= 2) {
    const uint64_t every_other = ~uint64_t{0} / ((uint64_t{1} << field) + 1);
    sums = (sums & every_other) + (binary(Op::shift_right, sums, field) & every_other);
  }
  return cast(sums, DType::u8);
}

Value epsilon(Value x) {
  const double wide = x.dtype() == DType::f32 ? 0x1p-16 : 0x1p-52;
  return full(x.graph(), x.type(), dtypes::halves.has(x.dtype()) ? 0x1p-14 : wide);
}

}  // namespace

void define_functions(Registry& registry) {
  using dtypes::all, dtypes::bits, dtypes::floats, dtypes::numbers, dtypes::ordered, dtypes::reals;
  const char* const nearest = "The nearest whole number; a tie goes to the even one.";
  registry.insert(
      registry.end(),
      {
          of_one("Identity", "x itself.", all, [](Value x) { return x; }),
          of_one("StopGradient", "x itself, but no gradient flows back to it.", all, stop_gradient),
          of_one("barrier ", "x itself, for work that is to be done again.", all,
                 [](Value x) { return x.graph().add<Barrier>({x}).result(); }),
          of_one("Neg", "-x.", numbers, just(Op::negate)),
          of_one("Abs", "The magnitude of x.", numbers, absolute),
          of_one("Sign", "-1, 0 or 1, by the sign of x. NaN stays NaN.", reals, sign),
          of_one("Square", "x * x.", numbers, [](Value x) { return x * x; }),
          of_one("Reciprocal", "1 / x.", numbers, reciprocal),
          of_one("Inv", "1 / x.", numbers, reciprocal),
          of_one("Sqrt", "The square root.", floats, just(Op::sqrt)),
          of_one("Rsqrt", "1 over the square root.", floats, in_float32(rsqrt)),
          of_one("Exp", "e to the power x.", floats, just(Op::exp)),
          of_one("Expm1", "exp(x) - 1, accurate near zero.", floats, just(Op::expm1)),
          of_one("Log", "The natural logarithm.", floats, just(Op::log)),
          of_one("Log1p", "log(1 + x), accurate near zero.", floats, just(Op::log1p)),
          of_one("Sin", "The sine of x radians.", floats, just(Op::sin)),
          of_one("Cos", "The cosine of x radians.", floats, just(Op::cos)),
          of_one("Tanh", "The hyperbolic tangent.", floats, just(Op::tanh)),
          of_one("Erf", "Gauss's error function.", floats, just(Op::erf)),
          of_one("Sigmoid", "1 / (1 + exp(-x)).", floats, in_float32(sigmoid)),
          of_one("ReLU", "max(x, 0).", reals, [](Value x) { return maximum(0, x); }),
          of_one("ReLU6", "x, clamped to [0, 6].", reals, clamp_to_six),
          of_one("Floor", "x, rounded down.", reals, rounding(Op::floor)),
          of_one("Ceil", "x, rounded up.", reals, rounding(Op::ceil)),
          of_one("Trunc", "x, rounded toward zero.", reals, toward_zero),
          of_one("Round", nearest, reals, rounding(Op::rint)),
          of_one("Rint", nearest, reals, rounding(Op::rint)),
          of_one("IsNan", "Whether x is NaN.", all, is_nan),
          of_one("IsInf", "Whether x is infinite.", ordered, is_infinite),
          of_one("IsFinite", "Whether x is neither infinite nor NaN.", ordered, is_finite),
          of_one("LogicalNot", "Whether x is false.", all, [](Value x) { return equal(x, 0); }),
          of_one("Invert", "x with every bit flipped; for bools, not x.", bits, invert),
          of_one("PopulationCount", "How many bits are set, as uint8.", dtypes::integers,
                 population_count),
          of_one("Eps",
                 "A tensor like x that holds 2^-14 in half precision, 2^-16 in float32 or 2^-52 in "
                 "float64.",
                 floats, epsilon),
          of_one("Real", "The real part.", numbers, real),
          of_one("Imag", "The imaginary part.", numbers, imag),
          of_one("Conj", "The complex conjugate.", numbers, conjugate),
      });
  registry.push_back({
      .name = "Cast",
      .doc = "`input_x` in the dtype `type`. A float becomes an integer by rounding toward zero.",
      .inputs = {{"input_x", tensor_or_number}, {"type", Takes::dtype}},
      .body = [](const Call& call) -> Values {
        return {cast(call.tensor("input_x"), call.get<DType>("type"))};
      },
  });
}

}  // namespace porcini
