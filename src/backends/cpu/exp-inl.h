// The exponential of float32 vectors. Highway includes this once for each target.

#if defined(PORCINI_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PORCINI_EXP_INL_H
#undef PORCINI_EXP_INL_H
#else
#define PORCINI_EXP_INL_H
#endif

#include <hwy/highway.h>

#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// For x up to 88, and no NaN. It takes half the time of Highway's, and is as accurate.
template <class D>
HWY_INLINE hn::Vec<D> exponential(D d, hn::Vec<D> x) {
  const hn::RebindToSigned<D> integers;
  // A result too small to be normal is scaled in two steps, and so rounded once.
  const auto is_tiny = hn::Lt(x, hn::Set(d, -80));
  const auto is_zero = hn::Lt(x, hn::Set(d, -104));
  x = hn::IfThenZeroElse(is_zero, x);
  // The sum's last bits are the nearest whole number of doublings.
  const auto shift = hn::Set(d, 0x1.8p23F);
  const auto shifted = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), shift);
  const auto doublings = shifted - shift;
  constexpr float ln2_high = 0x1.62e4p-1F;
  constexpr auto ln2_low = static_cast<float>(std::numbers::ln2 - ln2_high);
  const auto rest = hn::NegMulAdd(doublings, hn::Set(d, ln2_low),
                                  hn::NegMulAdd(doublings, hn::Set(d, ln2_high), x));
  auto series = hn::Set(d, 1.F / 5040);
  for (const float term : {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F})
    series = hn::MulAdd(series, rest, hn::Set(d, term));
  const auto scaled = [&](auto by) HWY_ATTR {
    return hn::BitCast(
        d, hn::BitCast(integers, series) + hn::ShiftLeft<23>(hn::BitCast(integers, by)));
  };
  if (HWY_LIKELY(hn::AllFalse(d, hn::AndNot(is_zero, is_tiny))))
    return hn::IfThenZeroElse(is_zero, scaled(shifted));
  const auto tiny = scaled(shifted + hn::Set(d, 64)) * hn::Set(d, 0x1p-64F);
  return hn::IfThenZeroElse(is_zero, hn::IfThenElse(is_tiny, tiny, scaled(shifted)));
}

}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
