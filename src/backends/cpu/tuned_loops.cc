// Pointwise loops that the compiler would not vectorise by itself.

#include <algorithm>
#include <array>
#include <limits>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tuned_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// Where a vector function of Highway's is accurate.
template <class T>
struct Range {
  T low;
  T high;
};

template <class T>
constexpr T largest = std::numeric_limits<T>::max();
template <class T>
constexpr T largest_exponent = sizeof(T) == 4 ? 88 : 706;

#define PORCINI_FUNCTION(Name, name, low, high)         \
  template <class T>                                    \
  struct Name {                                         \
    static constexpr Range<T> range{low, high};         \
    template <class D, class V>                         \
    static V of_vector(D d, V x) {                      \
      return hn::Name(d, x);                            \
    }                                                   \
    static T of_scalar(T x) { return scalar::name(x); } \
  };
PORCINI_FUNCTION(Exp, exp, -largest<T>, largest_exponent<T>)
PORCINI_FUNCTION(Expm1, expm1, -largest_exponent<T>, largest_exponent<T>)
PORCINI_FUNCTION(Log, log, std::numeric_limits<T>::min(), largest<T>)
PORCINI_FUNCTION(Log1p, log1p, 0, largest<T> / 1024)
PORCINI_FUNCTION(Sin, sin, -39000, 39000)
PORCINI_FUNCTION(Cos, cos, -39000, 39000)
PORCINI_FUNCTION(Tanh, tanh, -largest<T>, largest<T>)
#undef PORCINI_FUNCTION

/// An element outside the range goes to the C library. Each element's result depends on that
/// element alone, so it is the same however the tensor is tiled or sharded.
template <class Function, class T>
HWY_INLINE void one_vector(T* HWY_RESTRICT out, const T* HWY_RESTRICT in) {
  const hn::ScalableTag<T> d;
  const auto [low, high] = Function::range;
  const auto x = hn::LoadU(d, in);
  const auto inside = hn::And(hn::Ge(x, hn::Set(d, low)), hn::Le(x, hn::Set(d, high)));
  hn::StoreU(Function::of_vector(d, hn::IfThenElse(inside, x, hn::Set(d, 1))), d, out);
  if (HWY_LIKELY(hn::AllTrue(d, inside))) return;
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    if (!(in[i] >= low && in[i] <= high)) out[i] = Function::of_scalar(in[i]);
  }
}

template <class Function, class T>
HWY_FLATTEN void transcendental(void* result, const void* const* inputs, int64_t count) {
  constexpr int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>{});
  T* const out = static_cast<T*>(result);
  const T* const in = static_cast<const T*>(inputs[0]);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) one_vector<Function>(out + i, in + i);
  if (i == count) return;
  std::array<T, lanes> padded;
  std::array<T, lanes> results;
  std::fill(std::copy(in + i, in + count, padded.begin()), padded.end(), 1);
  one_vector<Function>(results.data(), padded.data());
  std::copy_n(results.begin(), count - i, out + i);
}

/// Most powers are squares.
template <class T>
void power(void* result, const void* const* inputs, int64_t count) {
  T* HWY_RESTRICT const out = static_cast<T*>(result);
  const T* const base = static_cast<const T*>(inputs[0]);
  const T* const exponent = static_cast<const T*>(inputs[1]);
  int others = 0;
  for (int64_t i = 0; i < count; ++i) {
    out[i] = base[i] * base[i];
    others |= exponent[i] != 2 ? 1 : 0;
  }
  for (int64_t i = 0; others != 0 && i < count; ++i) out[i] = scalar::power(base[i], exponent[i]);
}

template <class T>
MapLoop function_for(Op op) {
  switch (op) {
    case Op::exp: return transcendental<Exp<T>, T>;
    case Op::expm1: return transcendental<Expm1<T>, T>;
    case Op::log: return transcendental<Log<T>, T>;
    case Op::log1p: return transcendental<Log1p<T>, T>;
    case Op::sin: return transcendental<Sin<T>, T>;
    case Op::cos: return transcendental<Cos<T>, T>;
    case Op::tanh: return transcendental<Tanh<T>, T>;
    case Op::power: return power<T>;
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
