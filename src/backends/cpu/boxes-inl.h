// Vectors of the boxes that an overlap takes. Highway includes this once for each target.

#if defined(PORCINI_BOXES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PORCINI_BOXES_INL_H
#undef PORCINI_BOXES_INL_H
#else
#define PORCINI_BOXES_INL_H
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
struct Boxes {
  hn::Vec<D> x0, y0, x1, y1, area;

  static HWY_INLINE Boxes load(const float* const* at, int64_t i) {
    const D d;
    return {hn::LoadU(d, at[0] + i), hn::LoadU(d, at[1] + i), hn::LoadU(d, at[2] + i),
            hn::LoadU(d, at[3] + i), hn::LoadU(d, at[4] + i)};
  }
  static HWY_INLINE Boxes repeat(const std::array<float, 5>& box) {
    const D d;
    return {hn::Set(d, box[0]), hn::Set(d, box[1]), hn::Set(d, box[2]), hn::Set(d, box[3]),
            hn::Set(d, box[4])};
  }

  /// Of what they share with `b`; not above zero where they are apart. `Min` and `Max` may drop a
  /// NaN.
  HWY_INLINE hn::Vec<D> shared_width(const Boxes& b) const {
    return hn::Min(x1, b.x1) - hn::Max(x0, b.x0) + hn::Set(D{}, 1);
  }
  HWY_INLINE hn::Vec<D> shared_height(const Boxes& b) const {
    return hn::Min(y1, b.y1) - hn::Max(y0, b.y0) + hn::Set(D{}, 1);
  }
};

}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
