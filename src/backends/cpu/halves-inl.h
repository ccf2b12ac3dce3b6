// Loads of whole vectors that widen half precision. Highway includes this once for each target.

#if defined(PORCINI_HALVES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PORCINI_HALVES_INL_H
#undef PORCINI_HALVES_INL_H
#else
#define PORCINI_HALVES_INL_H
#endif

#include <hwy/highway.h>

#include <array>

#include "backends/common/scalar_math.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Without float16 instructions, Highway's conversions neither round nor keep NaN.
inline constexpr bool converts_f16 = HWY_TARGET != HWY_SSE4;

template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const hn::TFromD<D>* from) {
  return hn::LoadU(d, from);
}

template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const scalar::bf16* from) {
  const hn::RebindToUnsigned<D> words;
  const auto halves = hn::LoadU(hn::Rebind<uint16_t, D>{}, &from->bits);
  return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(words, halves)));
}

template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const scalar::f16* from) {
  if constexpr (converts_f16) {
    const auto* halves = reinterpret_cast<const hwy::float16_t*>(from);
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>{}, halves));
  } else {
    std::array<float, hn::MaxLanes(D{})> wide;
    for (size_t i = 0; i < wide.size(); ++i) wide[i] = scalar::widen(from[i]);
    return hn::LoadU(d, wide.data());
  }
}

}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
