// The overlap patterns as one loop. It does the operations of their definition, in the same order,
// so it gives the same bits.

#include <algorithm>
#include <array>

#include "backends/cpu/loops.h"
#include "primitives/patterns.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/overlap_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/boxes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// The areas carry a NaN to the result.
template <bool OverUnion, class D>
HWY_INLINE hn::Vec<D> overlap(const Boxes<D>& a, const Boxes<D>& b) {
  const D d;
  const auto shared =
      hn::Max(hn::Zero(d), a.shared_width(b)) * hn::Max(hn::Zero(d), a.shared_height(b));
  const auto epsilon = hn::Set(d, overlap_epsilon);
  if constexpr (OverUnion) return shared / (a.area + b.area - shared + epsilon);
  const auto has_nan =
      hn::Or(hn::Or(hn::IsNaN(a.x0), hn::IsNaN(a.y0)), hn::Or(hn::IsNaN(a.x1), hn::IsNaN(a.y1)));
  return hn::IfThenElse(has_nan, hn::NaN(d), shared / (b.area + epsilon));
}

/// Does whole vectors of `D` from `i`, and returns where it stopped.
template <class D, bool OverUnion, bool OneBox, bool Streaming>
HWY_INLINE int64_t run(float* HWY_RESTRICT out, const float* const* in, int64_t i, int64_t end) {
  const D d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  const Boxes<D> only = Boxes<D>::repeat({*in[5], *in[6], *in[7], *in[8], *in[9]});
  for (; i + lanes <= end; i += lanes) {
    const auto ratio =
        overlap<OverUnion>(Boxes<D>::load(in, i), OneBox ? only : Boxes<D>::load(in + 5, i));
    if constexpr (Streaming) {
      hn::Stream(ratio, d, out + i);
    } else {
      hn::StoreU(ratio, d, out + i);
    }
  }
  return i;
}

template <bool OverUnion, bool OneBox, bool Streaming>
void overlaps(void* result, const void* const* inputs, int64_t count) {
  using Vector = hn::ScalableTag<float>;
  using Single = hn::CappedTag<float, 1>;
  auto* const out = static_cast<float*>(result);
  std::array<const float*, 10> in;
  for (size_t i = 0; i < in.size(); ++i) in[i] = static_cast<const float*>(inputs[i]);

  const int64_t lead = Streaming ? elements_to_line(out) : 0;
  int64_t i = run<Single, OverUnion, OneBox, false>(out, in.data(), 0, std::min(lead, count));
  i = run<Vector, OverUnion, OneBox, Streaming>(out, in.data(), i, count);
  constexpr int64_t lanes = hn::MaxLanes(Vector{});
  if (!Streaming && i > 0 && i < count) {
    run<Vector, OverUnion, OneBox, false>(out, in.data(), count - lanes, count);
  } else {
    run<Single, OverUnion, OneBox, false>(out, in.data(), i, count);
  }
}

template <bool OverUnion>
MapLoop variant(bool one_box, bool streaming) {
  if (one_box)
    return streaming ? overlaps<OverUnion, true, true> : overlaps<OverUnion, true, false>;
  return streaming ? overlaps<OverUnion, false, true> : overlaps<OverUnion, false, false>;
}

MapLoop find(Op op, bool one_box, bool streaming) {
  return (op == Op::overlap_over_union ? variant<true> : variant<false>)(one_box, streaming);
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
MapLoop find_overlap(Op op, bool one_box, bool streaming) {
  return HWY_DYNAMIC_DISPATCH(find)(op, one_box, streaming);
}

}  // namespace porcini::cpu
#endif
