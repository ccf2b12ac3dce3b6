// Pointwise loops that the compiler would not vectorise by itself.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"
#include "core/polynomial.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tuned_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/exp-inl.h"
#include "backends/cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
constexpr T largest = std::numeric_limits<T>::max();
template <class T>
constexpr T largest_exponent = sizeof(T) == 4 ? 88 : 706;

template <class D, class V>
auto within(D d, V x, hn::TFromD<D> low, hn::TFromD<D> high) {
  return hn::And(hn::Ge(x, hn::Set(d, low)), hn::Le(x, hn::Set(d, high)));
}

/// `Function` of float32 vectors, computed in float64.
template <auto Function, class... Vectors>
HWY_INLINE Vector<float> through_doubles(Vectors... x) {
  const hn::ScalableTag<double> wide;
  const hn::Half<hn::ScalableTag<float>> half;
  const auto lower = Function(hn::PromoteTo(wide, hn::LowerHalf(half, x))...);
  const auto upper = Function(hn::PromoteTo(wide, hn::UpperHalf(half, x))...);
  return hn::Combine(hn::ScalableTag<float>{}, hn::DemoteTo(half, upper),
                     hn::DemoteTo(half, lower));
}

template <class T, size_t Terms>
struct Polynomial {
  std::array<T, Terms> coefficients;

  explicit Polynomial(long double (*function)(long double)) {
    std::ranges::copy(fit_polynomial(Terms, function), coefficients.begin());
  }

  Vector<T> operator()(Vector<T> x) const {
    const hn::ScalableTag<T> d;
    Vector<T> sum = hn::Set(d, coefficients[0]);
#pragma GCC unroll 32
    for (size_t i = 1; i < Terms; ++i) sum = hn::MulAdd(sum, x, hn::Set(d, coefficients[i]));
    return sum;
  }
};

// Each function says which elements its vector form `covers`. It covers ones.

#define PORCINI_FUNCTION(Name, name, low, high)                         \
  template <class T>                                                    \
  struct Name {                                                         \
    static constexpr hn::ScalableTag<T> d{};                            \
    static auto covers(Vector<T> x) { return within(d, x, low, high); } \
    static Vector<T> of_vector(Vector<T> x) { return hn::Name(d, x); }  \
    static T of_scalar(T x) { return scalar::name(x); }                 \
  };
PORCINI_FUNCTION(Expm1, expm1, -largest_exponent<T>, largest_exponent<T>)
PORCINI_FUNCTION(Log, log, std::numeric_limits<T>::min(), largest<T>)
PORCINI_FUNCTION(Log1p, log1p, std::numeric_limits<T>::epsilon() - 1, largest<T> / 1024)
PORCINI_FUNCTION(Sin, sin, -39000, 39000)
PORCINI_FUNCTION(Cos, cos, -39000, 39000)
PORCINI_FUNCTION(Tanh, tanh, -largest<T>, largest<T>)
#undef PORCINI_FUNCTION

template <class T>
struct Exp {
  static constexpr hn::ScalableTag<T> d{};

  static auto covers(Vector<T> x) { return hn::Le(x, hn::Set(d, largest_exponent<T>)); }
  static T of_scalar(T x) { return scalar::exp(x); }

  static Vector<T> of_vector(Vector<T> x) {
    if constexpr (sizeof(T) == 4) {
      return exponential(d, x);
    } else {
      return hn::Exp(d, hn::Max(x, hn::Set(d, -largest<T>)));
    }
  }
};

/// In float64, a quotient below 2^28 has an exact product with a float32 divisor.
struct Remainder {
  static constexpr hn::ScalableTag<float> d{};

  static auto covers(Vector<float> a, Vector<float> b) {
    return hn::And(hn::Lt(hn::Abs(a), hn::Abs(b) * hn::Set(d, 0x1p28F)),
                   within(d, hn::Abs(b), 0, 0x1p99F));
  }
  static float of_scalar(float a, float b) { return scalar::mod(a, b); }

  static Vector<double> of_doubles(Vector<double> a, Vector<double> b) {
    return a - hn::Floor(a / b) * b;
  }
  static Vector<float> of_vector(Vector<float> a, Vector<float> b) {
    return hn::CopySignToAbs(through_doubles<of_doubles>(hn::Abs(a), hn::Abs(b)), a);
  }
};

/// For x >= 0, erfc(x) exp(x^2) (x + 3) is close to a polynomial in (stretch x - 3) / (x + 3).
template <class T>
struct Erfc {
  static constexpr hn::ScalableTag<T> d{};
  /// From here on, it rounds to zero.
  static constexpr T end = sizeof(T) == 4 ? 10.125 : 27.5;
  static constexpr T stretch = 1 + 6 / end;

  static long double smooth_part(long double t) {
    const long double x = 3 * (1 + t) / (stretch - t);
    return std::erfc(x) * std::exp(x * x) * (x + 3);
  }
  Polynomial<T, sizeof(T) == 4 ? 11 : 24> polynomial{smooth_part};

  Vector<T> without_exponential(Vector<T> size) const {
    const auto three = hn::Set(d, 3);
    const auto scale = hn::Div(hn::Set(d, 1), hn::Add(size, three));
    return hn::Mul(polynomial(hn::Mul(hn::MulSub(size, hn::Set(d, stretch), three), scale)), scale);
  }

  static auto covers(Vector<T> x) { return hn::Eq(x, x); }
  static T of_scalar(T x) { return scalar::erfc(x); }

  Vector<T> of_vector(Vector<T> x) const {
    const auto size = hn::Min(hn::Abs(x), hn::Set(d, end));
    // The exponential magnifies the square's rounding error. Half the bits have an exact square.
    const hn::RebindToUnsigned<decltype(d)> bits;
    constexpr int dropped = (std::numeric_limits<T>::digits + 1) / 2;
    const auto high =
        hn::BitCast(d, hn::ShiftLeft<dropped>(hn::ShiftRight<dropped>(hn::BitCast(bits, size))));
    const auto square = hn::Mul(size, size);
    const auto lost =
        hn::MulAdd(hn::Sub(size, high), hn::Add(size, high), hn::MulSub(high, high, square));
    const auto rest = without_exponential(size);
    const auto tail = hn::Mul(hn::NegMulAdd(lost, rest, rest), Exp<T>::of_vector(hn::Neg(square)));
    return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Sub(hn::Set(d, 2), tail), tail);
  }
};

/// Below 1, erf(x) / x is close to a polynomial in x^2.
template <class T>
struct Erf {
  static constexpr hn::ScalableTag<T> d{};

  static long double smooth_part(long double t) {
    const long double x = std::sqrt((t + 1) / 2);
    return std::erf(x) / x;
  }
  Polynomial<T, sizeof(T) == 4 ? 7 : 13> polynomial{smooth_part};
  Erfc<T> complement;

  static auto covers(Vector<T> x) { return hn::Eq(x, x); }
  static T of_scalar(T x) { return scalar::erf(x); }

  Vector<T> of_vector(Vector<T> x) const {
    const auto one = hn::Set(d, 1);
    const auto size = hn::Min(hn::Abs(x), hn::Set(d, 6));
    const auto near = hn::Mul(size, polynomial(hn::MulSub(hn::Add(size, size), size, one)));
    const auto far = hn::NegMulAdd(complement.without_exponential(size),
                                   Exp<T>::of_vector(hn::Neg(hn::Mul(size, size))), one);
    return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(size, one), near, far), x);
  }
};

template <class T>
struct Atan2 {
  static constexpr hn::ScalableTag<T> d{};

  static auto covers(Vector<T> y, Vector<T> x) {
    return within(d, hn::Add(hn::Abs(y), hn::Abs(x)), std::numeric_limits<T>::min(), largest<T>);
  }
  static T of_scalar(T y, T x) { return scalar::atan2(y, x); }

  static Vector<T> of_vector(Vector<T> y, Vector<T> x) {
    const auto angle = hn::Atan(d, hn::Abs(hn::Div(y, x)));
    const auto turned = hn::Sub(hn::Set(d, std::numbers::pi_v<T>), angle);
    return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), turned, angle), y);
  }
};

/// Stirling's series, twelve further on.
struct Lgamma {
  static constexpr hn::ScalableTag<float> d{};

  static auto covers(Vector<float> x) { return within(d, x, 1e-30F, 1e20F); }
  static float of_scalar(float x) { return scalar::lgamma(x); }

  static Vector<double> of_doubles(Vector<double> x) {
    const hn::ScalableTag<double> wide;
    const auto one = hn::Set(wide, 1);
    auto product = one;
    for (int i = 0; i < 12; ++i, x = hn::Add(x, one)) product = hn::Mul(product, x);
    const auto inverse = hn::Div(one, x);
    auto series = hn::Zero(wide);
    for (const double term : {-691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12})
      series = hn::MulAdd(series, hn::Mul(inverse, inverse), hn::Set(wide, term));
    const auto leading = hn::MulSub(hn::Sub(x, hn::Set(wide, 0.5)), hn::Log(wide, x), x);
    const auto scaled =
        hn::Mul(product, hn::Set(wide, std::numbers::inv_sqrtpi / std::numbers::sqrt2));
    return hn::MulAdd(series, inverse, hn::Sub(leading, hn::Log(wide, scaled)));
  }

  static Vector<float> of_vector(Vector<float> x) {
    const auto is_root = hn::Or(hn::Eq(x, hn::Set(d, 1)), hn::Eq(x, hn::Set(d, 2)));
    return hn::IfThenZeroElse(is_root, through_doubles<of_doubles>(x));
  }
};

/// The usual exponents take a few products, a root or a quotient. In float64 any other needs more
/// than that precision, and so the C library.
template <class T>
struct Power {
  static constexpr hn::ScalableTag<T> d{};

  static auto is_whole(Vector<T> x) { return hn::Eq(hn::Round(x), x); }
  static auto is_root(Vector<T> base, Vector<T> exponent) {
    return hn::And(hn::Eq(hn::Abs(exponent), hn::Set(d, 0.5)), hn::Gt(base, hn::Zero(d)));
  }
  static auto is_usual(Vector<T> base, Vector<T> exponent) {
    return hn::Or(hn::And(within(d, exponent, -1, 3), is_whole(exponent)), is_root(base, exponent));
  }

  static auto covers(Vector<T> base, Vector<T> exponent) {
    if constexpr (sizeof(T) == 8) return is_usual(base, exponent);
    const auto is_finite = within(d, hn::Add(hn::Abs(base), hn::Abs(exponent)), 0, largest<T>);
    return hn::And(is_finite, hn::Or(hn::Ge(base, hn::Zero(d)), is_whole(exponent)));
  }
  static T of_scalar(T base, T exponent) { return scalar::power(base, exponent); }

  static Vector<T> usual(Vector<T> base, Vector<T> exponent) {
    const auto one = hn::Set(d, 1);
    const auto factor = [&](T beyond) {
      return hn::IfThenElse(hn::Gt(hn::Abs(exponent), hn::Set(d, beyond)), base, one);
    };
    auto result = hn::Mul(hn::Mul(factor(0), factor(1)), factor(2));
    const auto has_root = is_root(base, exponent);
    if (!hn::AllFalse(d, has_root)) result = hn::IfThenElse(has_root, hn::Sqrt(base), result);
    const auto inverts = hn::Lt(exponent, hn::Zero(d));
    return hn::AllFalse(d, inverts) ? result
                                    : hn::IfThenElse(inverts, hn::Div(one, result), result);
  }

  /// By series just long enough for a float32 result, in base 2.
  static Vector<double> of_doubles(Vector<double> size, Vector<double> exponent) {
    const hn::ScalableTag<double> wide;
    const hn::RebindToUnsigned<decltype(wide)> bits;
    const auto constant = [&](double x) HWY_ATTR { return hn::Set(wide, x); };
    const auto series = [&](Vector<double> x, std::initializer_list<double> terms) HWY_ATTR {
      auto sum = hn::Zero(wide);
      for (const double term : terms) sum = hn::MulAdd(sum, x, constant(term));
      return sum;
    };
    // Added to this, a whole number lies in the last bits.
    const auto shift = constant(0x1.8p52);
    const auto biased = hn::ShiftRight<52>(hn::BitCast(bits, size * constant(std::numbers::sqrt2)));
    const auto fraction = hn::BitCast(
        wide, hn::BitCast(bits, size) - hn::ShiftLeft<52>(biased - hn::Set(bits, 1023)));
    const auto ratio = (fraction - constant(1)) / (fraction + constant(1));
    const auto logarithm =
        hn::MulAdd(ratio * constant(2 * std::numbers::log2e),
                   series(ratio * ratio, {1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1}),
                   hn::BitCast(wide, hn::BitCast(bits, shift) + biased) - (shift + constant(1023)));
    const auto product =
        hn::IfThenElse(hn::Eq(size, hn::Zero(wide)), constant(-1e200), logarithm) * exponent;
    const auto power = hn::Clamp(product, constant(-300), constant(300));
    const auto shifted = power + shift;
    const auto rest =
        series((power - (shifted - shift)) * constant(std::numbers::ln2),
               {1. / 40320, 1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 0.5, 1, 1});
    return hn::BitCast(wide,
                       hn::BitCast(bits, rest) + hn::ShiftLeft<52>(hn::BitCast(bits, shifted)));
  }

  static Vector<T> of_vector(Vector<T> base, Vector<T> exponent) {
    const auto quick = usual(base, exponent);
    if constexpr (sizeof(T) == 4) {
      if (!hn::AllTrue(d, is_usual(base, exponent))) {
        const auto is_odd =
            hn::AndNot(is_whole(hn::Mul(exponent, hn::Set(d, 0.5F))), is_whole(exponent));
        const auto size = through_doubles<of_doubles>(hn::Abs(base), exponent);
        return hn::IfThenElse(is_usual(base, exponent), quick,
                              hn::CopySignToAbs(size, hn::IfThenElseZero(is_odd, base)));
      }
    }
    return quick;
  }
};

/// An element that is not covered goes to the C library. Each element's result depends on that
/// element alone, so it is the same however the tensor is tiled or sharded.
template <class Function, class T, class... Inputs>
HWY_INLINE void one_vector(const Function& function, T* HWY_RESTRICT out, const Inputs*... in) {
  const hn::ScalableTag<T> d;
  const auto covered = function.covers(hn::LoadU(d, in)...);
  hn::StoreU(function.of_vector(hn::IfThenElse(covered, hn::LoadU(d, in), hn::Set(d, 1))...), d,
             out);
  if (HWY_LIKELY(hn::AllTrue(d, covered))) return;
  std::array<T, hn::MaxLanes(d)> is_done;
  hn::StoreU(hn::IfThenElseZero(covered, hn::Set(d, 1)), d, is_done.data());
  for (size_t i = 0; i < is_done.size(); ++i) {
    if (is_done[i] == 0) out[i] = function.of_scalar(in[i]...);
  }
}

/// `Inputs` are the positions of the function's inputs.
template <class Function, class T, size_t... Inputs>
HWY_FLATTEN void transcendental(void* result, const void* const* inputs, int64_t count) {
  static const Function function{};
  constexpr int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>{});
  T* const out = static_cast<T*>(result);
  const std::array in{static_cast<const T*>(inputs[Inputs])...};
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) one_vector(function, out + i, (in[Inputs] + i)...);
  if (i == count) return;
  std::array<std::array<T, lanes>, in.size()> padded;
  for (size_t k = 0; k < in.size(); ++k) {
    std::fill(std::copy(in[k] + i, in[k] + count, padded[k].begin()), padded[k].end(), 1);
  }
  std::array<T, lanes> results;
  one_vector(function, results.data(), padded[Inputs].data()...);
  std::copy_n(results.begin(), count - i, out + i);
}

/// Most powers are squares or cubes throughout. Those get the bits that `Power` gives, sooner.
template <class T>
void power(void* result, const void* const* inputs, int64_t count) {
  T* HWY_RESTRICT const out = static_cast<T*>(result);
  const T* const base = static_cast<const T*>(inputs[0]);
  const T* const exponent = static_cast<const T*>(inputs[1]);
  const T first = exponent[0];
  if (first == 2 || first == 3) {
    int others = 0;
    for (int64_t i = 0; i < count; ++i) {
      out[i] = base[i] * base[i] * (first == 3 ? base[i] : 1);
      others |= exponent[i] != first ? 1 : 0;
    }
    if (others == 0) return;
  }
  transcendental<Power<T>, T, 0, 1>(result, inputs, count);
}

template <class T>
MapLoop function_for(Op op) {
  switch (op) {
    case Op::exp: return transcendental<Exp<T>, T, 0>;
    case Op::expm1: return transcendental<Expm1<T>, T, 0>;
    case Op::log: return transcendental<Log<T>, T, 0>;
    case Op::log1p: return transcendental<Log1p<T>, T, 0>;
    case Op::sin: return transcendental<Sin<T>, T, 0>;
    case Op::cos: return transcendental<Cos<T>, T, 0>;
    case Op::tanh: return transcendental<Tanh<T>, T, 0>;
    case Op::erf: return transcendental<Erf<T>, T, 0>;
    case Op::erfc: return transcendental<Erfc<T>, T, 0>;
    case Op::lgamma: return sizeof(T) == 4 ? transcendental<Lgamma, float, 0> : nullptr;
    case Op::mod: return sizeof(T) == 4 ? transcendental<Remainder, float, 0, 1> : nullptr;
    case Op::power: return power<T>;
    case Op::atan2: return transcendental<Atan2<T>, T, 0, 1>;
    default: return nullptr;
  }
}

void widen_f16(void* result, const void* const* inputs, int64_t count) {
  const hn::ScalableTag<float> d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  auto* const out = static_cast<float*>(result);
  const auto* const in = static_cast<const scalar::f16*>(inputs[0]);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) hn::StoreU(load_wide(d, in + i), d, out + i);
  for (; i < count; ++i) out[i] = scalar::widen(in[i]);
}

void narrow_f16(void* result, const void* const* inputs, int64_t count) {
  const hn::ScalableTag<float> d;
  const hn::Rebind<hwy::float16_t, decltype(d)> half;
  constexpr int64_t lanes = hn::MaxLanes(d);
  auto* const out = static_cast<scalar::f16*>(result);
  const auto* const in = static_cast<const float*>(inputs[0]);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto halves = hn::DemoteTo(half, hn::LoadU(d, in + i));
    hn::StoreU(halves, half, reinterpret_cast<hwy::float16_t*>(out + i));
  }
  for (; i < count; ++i) out[i] = scalar::to_f16(in[i]);
}

MapLoop find(Op op, DType operands, DType result) {
  if (converts_f16 && op == Op::cast && operands == DType::f16) return widen_f16;
  if (converts_f16 && op == Op::cast && result == DType::f16) return narrow_f16;
  if (operands == DType::f32) return function_for<float>(op);
  return operands == DType::f64 ? function_for<double>(op) : nullptr;
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
MapLoop find_tuned_map(Op op, DType operands, DType result) {
  return HWY_DYNAMIC_DISPATCH(find)(op, operands, result);
}

}  // namespace porcini::cpu
#endif
