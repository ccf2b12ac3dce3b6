#pragma once

// The patterns of primitives/patterns.h, in few enough instructions to keep up with the memory.

#include "backends/cuda/device/memory.cuh"

namespace porcini::cuda {

/// As `maximum` or `minimum`, but of two zeros it may give either.
template <bool Maximum>
f32 outer(f32 a, f32 b) {
#if __CUDA_ARCH__ >= 800
  f32 result;
  if constexpr (Maximum) {
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  } else {
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  }
  return result;
#else
  return Maximum ? maximum(a, b) : minimum(a, b);
#endif
}

inline f32 shared_side(f32 a_first, f32 a_last, f32 b_first, f32 b_last) {
  return outer<true>(outer<false>(a_last, b_last) - outer<true>(a_first, b_first) + 1, 0);
}

template <bool OverUnion>
f32 overlap(f32 epsilon, f32 ax0, f32 ay0, f32 ax1, f32 ay1, f32 a_area, f32 bx0, f32 by0, f32 bx1,
            f32 by1, f32 b_area) {
  const f32 shared = shared_side(ax0, ax1, bx0, bx1) * shared_side(ay0, ay1, by0, by1);
  const f32 divisor = (OverUnion ? a_area + b_area - shared : b_area) + epsilon;
  // Most boxes are apart, and the quick path of a card's division is for normal numbers only.
  const bool is_zero = (shared == 0) & (divisor > 0);
  const f32 ratio = (is_zero ? 1.0F : shared) / divisor;
  return is_zero ? 0.0F : ratio;
}

}  // namespace porcini::cuda
