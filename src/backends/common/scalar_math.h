#pragma once

// What each pointwise operation computes for one element. Every back end compiles this one text,
// which is why their answers agree. NVRTC has no standard library, so it uses none.

#ifndef __CUDACC_RTC__
// NOLINTBEGIN(modernize-deprecated-headers): CUDA declares these functions globally.
#include <math.h>
#include <string.h>
// NOLINTEND(modernize-deprecated-headers)
#endif

namespace porcini::scalar {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned int;
using i64 = long;
using u64 = unsigned long;
using f32 = float;
using f64 = double;
using boolean = u8;

struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
template <class T>
struct Complex {
  T re;
  T im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

template <class T>
concept Real = requires(T a, T b) {
  a < b;
};
template <class T>
concept Integer = requires(T a, T b) {
  a % b;
};
template <class T>
concept Float = Real<T> && !Integer<T>;

template <Integer T>
inline constexpr bool is_signed = T(-1) < T(0);
template <Integer T>
inline constexpr T highest = T(~u64{0} >> (64 - 8 * sizeof(T) + (is_signed<T> ? 1 : 0)));
template <Integer T>
inline constexpr T lowest = T(~highest<T>);

/// Integers wrap on overflow, so their arithmetic is unsigned.
template <Real T>
auto wrapping(T x) {
  if constexpr (Float<T>) {
    return x;
  } else if constexpr (sizeof(T) == 8) {
    return u64(x);
  } else {
    return u32(x);
  }
}

// clang-format off
template <Real T> T negate(T x) { return T(-wrapping(x)); }
template <Real T> T add(T a, T b) { return T(wrapping(a) + wrapping(b)); }
template <Real T> T subtract(T a, T b) { return T(wrapping(a) - wrapping(b)); }
template <Real T> T multiply(T a, T b) { return T(wrapping(a) * wrapping(b)); }

template <Real T> boolean equal(T a, T b) { return a == b; }
template <Real T> boolean not_equal(T a, T b) { return a != b; }
template <Real T> boolean less(T a, T b) { return a < b; }
template <Real T> boolean less_equal(T a, T b) { return a <= b; }
template <class T> T select(boolean condition, T a, T b) { return condition != 0 ? a : b; }

template <Real T> bool is_nan(T x) { return x != x; }  // NOLINT(misc-redundant-expression)
/// A NaN on either side wins. Of equal values, such as 0.0 and -0.0, the first does.
template <Real T> T maximum(T a, T b) { return is_nan(b) ? b : (b > a ? b : a); }
template <Real T> T minimum(T a, T b) { return is_nan(b) ? b : (b < a ? b : a); }

template <Integer T> T bit_and(T a, T b) { return a & b; }
template <Integer T> T bit_or(T a, T b) { return a | b; }
template <Integer T> T bit_xor(T a, T b) { return a ^ b; }
template <Integer T> bool is_negative(T x) { return is_signed<T> && i64(x) < 0; }
template <Integer T> T absolute(T x) { return is_negative(x) ? negate(x) : x; }

template <Float T> T absolute(T x) { return ::fabs(x); }
template <Float T> T floor(T x) { return ::floor(x); }
template <Float T> T ceil(T x) { return ::ceil(x); }
template <Float T> T rint(T x) { return ::rint(x); }
template <Float T> T sqrt(T x) { return ::sqrt(x); }
template <Float T> T exp(T x) { return ::exp(x); }
template <Float T> T expm1(T x) { return ::expm1(x); }
template <Float T> T log(T x) { return ::log(x); }
template <Float T> T log1p(T x) { return ::log1p(x); }
template <Float T> T sin(T x) { return ::sin(x); }
template <Float T> T cos(T x) { return ::cos(x); }
template <Float T> T tanh(T x) { return ::tanh(x); }
template <Float T> T erf(T x) { return ::erf(x); }
template <Float T> T erfc(T x) { return ::erfc(x); }
template <Float T> T lgamma(T x) { return ::lgamma(x); }
template <Float T> T atan2(T y, T x) { return ::atan2(y, x); }
template <Float T> T power(T a, T b) { return b == 2 ? a * a : ::pow(a, b); }
template <Float T> T divide(T a, T b) { return a / b; }
template <Float T> T mod(T a, T b) { return ::fmod(a, b); }

template <Float T> Complex<T> complex(T re, T im) { return {re, im}; }
template <class T> T real(Complex<T> z) { return z.re; }
template <class T> T imag(Complex<T> z) { return z.im; }
template <class T> T magnitude(Complex<T> z) { return ::hypot(z.re, z.im); }
template <class T> Complex<T> negate(Complex<T> z) { return {-z.re, -z.im}; }
template <class T> Complex<T> add(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> Complex<T> subtract(Complex<T> a, Complex<T> b) { return add(a, negate(b)); }
template <class T> boolean equal(Complex<T> a, Complex<T> b) { return a.re == b.re && a.im == b.im; }
template <class T> boolean not_equal(Complex<T> a, Complex<T> b) { return !equal(a, b); }
// clang-format on

template <class T>
Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Scales by the divisor's larger part first, so that its square cannot overflow.
template <class T>
Complex<T> divide(Complex<T> a, Complex<T> b) {
  const T scale = maximum(absolute(b.re), absolute(b.im));
  if (scale == 0) return {a.re / scale, a.im / scale};
  const Complex<T> turn{b.re / scale, -b.im / scale};
  const Complex<T> top = multiply(a, turn);
  const T bottom = b.re * turn.re - b.im * turn.im;
  return {top.re / bottom, top.im / bottom};
}

/// Rounds toward zero. Division by zero gives the dtype's limit on the dividend's side.
template <Integer T>
T divide(T a, T b) {
  if (b == 0) return a == 0 ? T(0) : (is_negative(a) ? lowest<T> : highest<T>);
  return is_signed<T> && b == T(-1) ? negate(a) : T(a / b);
}

/// Has the dividend's sign.
template <Integer T>
T mod(T a, T b) {
  return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : T(a % b);
}

/// Whether rounding the quotient down differs from rounding it toward zero.
template <Real T>
bool rounds_away(T remainder, T divisor) {
  return remainder != 0 && (remainder > 0) != (divisor > 0);
}

/// Has the divisor's sign.
template <Real T>
T floor_mod(T a, T b) {
  const T remainder = mod(a, b);
  return rounds_away(remainder, b) ? add(remainder, b) : remainder;
}

template <Real T>
T floor_divide(T a, T b) {
  if constexpr (Float<T>) {
    return floor(a / b);
  } else {
    return subtract(divide(a, b), T(rounds_away(mod(a, b), b)));
  }
}

/// A negative exponent gives the exact power, rounded toward zero.
template <Integer T>
T power(T base, T exponent) {
  if (is_negative(exponent) && absolute(base) != 1) return 0;
  T result = 1;
  for (auto rest = wrapping(exponent); rest != 0; rest /= 2) {
    if (rest % 2 == 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

/// In both shifts, a count that is negative or beyond the width shifts every bit out.
template <Integer T>
T shift_left(T x, T count) {
  return wrapping(count) < 8 * sizeof(T) ? T(wrapping(x) << count) : T(0);
}

template <Integer T>
T shift_right(T x, T count) {
  return wrapping(count) < 8 * sizeof(T) ? T(x >> count) : T(is_negative(x) ? -1 : 0);
}

/// Threefry-2x32 with 20 rounds (Salmon and others, "Parallel random numbers: as easy as 1, 2, 3").
/// Its results pass BigCrush, whether the key or the counter runs.
template <Integer T>
requires(sizeof(T) == 8 && !is_signed<T>) T threefry(T key, T counter) {
  const u32 key0 = u32(key);
  const u32 key1 = u32(key >> 32);
  const u32 key2 = key0 ^ key1 ^ 0x1bd11bda;
  u32 a = u32(counter) + key0;
  u32 b = u32(counter >> 32) + key1;
  const auto round = [&](int turn) {
    a += b;
    b = (b << turn | b >> (32 - turn)) ^ a;
  };
  const auto four_rounds = [&](u32 count, u32 first_key, u32 second_key) {
    const bool is_odd = count % 2 == 1;
    round(is_odd ? 13 : 17);
    round(is_odd ? 15 : 29);
    round(is_odd ? 26 : 16);
    round(is_odd ? 6 : 24);
    a += first_key;
    b += second_key + count;
  };
  four_rounds(1, key1, key2);
  four_rounds(2, key2, key0);
  four_rounds(3, key0, key1);
  four_rounds(4, key1, key2);
  four_rounds(5, key2, key0);
  return u64{b} << 32 | a;
}

/// Whether an arg-reduction that holds `best` takes a later `x` instead.
template <bool Maximum, Real T>
bool beats(T x, T best) {
  return !is_nan(best) & !(Maximum ? x <= best : x >= best);
}

template <class To, class From>
To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

inline f32 widen(bf16 x) { return same_bits<f32>(u32{x.bits} << 16); }

inline f32 widen(f16 x) {
  const u32 sign = u32{x.bits} >> 15 << 31;
  const u32 rest = (u32{x.bits} & 0x7fff) << 13;
  // The product moves the exponent's bias from 15 to 127, for subnormal numbers too.
  const u32 finite = same_bits<u32>(same_bits<f32>(rest) * 0x1p112F);
  return same_bits<f32>(sign | (rest >= 0x0f800000 ? rest | 0x7f800000 : finite));
}

/// Both round to the nearest, and ties to even.
inline bf16 to_bf16(f32 x) {
  const u32 bits = same_bits<u32>(x);
  return {u16(is_nan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

inline f16 to_f16(f32 x) {
  const f32 size = absolute(x);
  const u32 bits = same_bits<u32>(size);
  const u32 normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  // In [0.5, 1), a float32 steps by 2^-24, as a subnormal float16 does.
  const u32 subnormal = same_bits<u32>(size + 0.5F) - same_bits<u32>(0.5F);
  const u32 finite = size < 0x1p-14F ? subnormal : normal;
  const u32 rest = is_nan(x) ? 0x7e00 : (size >= 0x1p16F ? 0x7c00 : finite);
  return {u16(same_bits<u32>(x) >> 31 << 15 | rest)};
}

/// A float outside the range of int32 (for narrower targets) or int64 saturates; NaN is zero.
template <Integer To, Float From>
To truncate(From x) {
  if constexpr (sizeof(To) < 4) {
    return To(truncate<i32>(x));
  } else if constexpr (!is_signed<To>) {
    const bool high = sizeof(To) == 8 && x >= From(0x1p63);
    return high ? To(u64(truncate<i64>(x - From(0x1p63))) + (u64{1} << 63)) : To(truncate<i64>(x));
  } else {
    const From limit = -From(lowest<To>);
    const To inside = To(absolute(x) < limit ? x : From(0));
    return x >= limit ? highest<To> : (x <= -limit ? lowest<To> : inside);
  }
}

template <class To>
struct Cast {
  template <class From>
  static To from(From x) {
    if constexpr (is_complex<From>) {
      return from(x.re);
    } else if constexpr (!Real<From>) {
      return widen(x);
    } else if constexpr (Float<From> && Integer<To>) {
      return truncate<To>(x);
    } else {
      return To(x);
    }
  }
};
template <>
struct Cast<f16> {
  static f16 from(f32 x) { return to_f16(x); }
};
template <>
struct Cast<bf16> {
  static bf16 from(f32 x) { return to_bf16(x); }
};
template <class T>
struct Cast<Complex<T>> {
  template <class From>
  static Complex<T> from(From x) {
    if constexpr (is_complex<From>) {
      return {T(x.re), T(x.im)};
    } else {
      return {T(x), 0};
    }
  }
};

template <class To, class From>
To cast(From x) {
  return Cast<To>::from(x);
}

}  // namespace porcini::scalar
