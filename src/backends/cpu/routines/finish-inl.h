// Applies a `Finish` to vectors. Highway includes this once for each target.

#if defined(PORCINI_FINISH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PORCINI_FINISH_INL_H
#undef PORCINI_FINISH_INL_H
#else
#define PORCINI_FINISH_INL_H
#endif

#include <hwy/highway.h>

#include <array>

#include "backends/cpu/routines/finish.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `sums[i]` starts at the channel `channel_of(i)`, and its addend at the address `addend_of(i)`.
template <class D, size_t Count, class ChannelOf, class AddendOf>
HWY_INLINE void apply(const Finish& finish, D d, std::array<hn::Vec<D>, Count>& sums,
                      const ChannelOf& channel_of, const AddendOf& addend_of) {
  using V = hn::Vec<D>;
  const auto change_if = [&](bool is_wanted, const auto& changed) HWY_ATTR {
    if (!is_wanted) return;
#pragma GCC unroll 24
    for (size_t i = 0; i < Count; ++i) sums[i] = changed(sums[i], i);
  };
  change_if(finish.scale != nullptr,
            [&](V x, size_t i) HWY_ATTR { return x * hn::LoadU(d, finish.scale + channel_of(i)); });
  change_if(finish.shift != nullptr,
            [&](V x, size_t i) HWY_ATTR { return x + hn::LoadU(d, finish.shift + channel_of(i)); });
  change_if(finish.addend != nullptr,
            [&](V x, size_t i) HWY_ATTR { return x + hn::LoadU(d, addend_of(i)); });
  // A NaN passes.
  change_if(finish.has_low(), [low = hn::Set(d, finish.low)](V x, size_t /*i*/)
                                  HWY_ATTR { return hn::IfThenElse(x < low, low, x); });
  change_if(finish.has_high(), [high = hn::Set(d, finish.high)](V x, size_t /*i*/)
                                   HWY_ATTR { return hn::IfThenElse(x > high, high, x); });
}

}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
