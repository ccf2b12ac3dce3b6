// Loops that fold a block into the running results of a reduction.

#include <algorithm>
#include <array>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/fold_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

template <Op O, class T>
HWY_INLINE T combine(T a, T b) {
  if constexpr (O == Op::add) {
    return scalar::add(a, b);
  } else if constexpr (O == Op::multiply) {
    return scalar::multiply(a, b);
  } else if constexpr (O == Op::maximum) {
    return scalar::maximum(a, b);
  } else {
    return scalar::minimum(a, b);
  }
}

template <Op O, int64_t Lanes, class T>
HWY_INLINE T fold_lanes(const std::array<T, Lanes>& lanes) {
  if constexpr (Lanes == 1) {
    return lanes[0];
  } else {
    std::array<T, Lanes / 2> halved;
#pragma omp simd
    for (int64_t j = 0; j < Lanes / 2; ++j) halved[j] = combine<O>(lanes[j], lanes[j + Lanes / 2]);
    return fold_lanes<O, Lanes / 2>(halved);
  }
}

/// The number of running lanes does not depend on the vector's width, so neither does a sum.
template <Op O, class T, int64_t Lanes = 256 / sizeof(T)>
HWY_INLINE T fold_row(const T* HWY_RESTRICT x, int64_t count) {
  if constexpr (Lanes < 4) {
    T total = x[0];
    for (int64_t i = 1; i < count; ++i) total = combine<O>(total, x[i]);
    return total;
  } else {
    const int64_t whole = count / Lanes * Lanes;
    std::array<T, Lanes> lanes;
    T total{};
    if (whole > 0) {
      std::copy_n(x, Lanes, lanes.begin());
      for (int64_t i = Lanes; i < whole; i += Lanes) {
#pragma omp simd
        for (int64_t j = 0; j < Lanes; ++j) lanes[j] = combine<O>(lanes[j], x[i + j]);
      }
      total = fold_lanes<O, Lanes>(lanes);
      if (whole == count) return total;
    }
    const T rest = fold_row<O, T, Lanes / 4>(x + whole, count - whole);
    return whole > 0 ? combine<O>(total, rest) : rest;
  }
}

template <Op O, class T>
HWY_INLINE void fold_down(T* HWY_RESTRICT totals, int64_t stride, bool is_first,
                          const T* HWY_RESTRICT x, int64_t count) {
  if (is_first) {
    for (int64_t i = 0; i < count; ++i) totals[i * stride] = x[i];
  } else {
    for (int64_t i = 0; i < count; ++i) totals[i * stride] = combine<O>(totals[i * stride], x[i]);
  }
}

template <Op O, class T>
HWY_FLATTEN void fold(const Totals& block_totals, const Source& source, Block block) {
  Totals totals = block_totals;
  const Pitch pitch = totals.pitch;
  for (int64_t row = 0; row < block.rows; ++row, totals.pass(1)) {
    const T* const x = static_cast<const T*>(source.data) + row * source.row_pitch;
    T* const values = static_cast<T*>(totals.values) + row * pitch.row;
    if (pitch.column == 0) {
      const T total = fold_row<O>(x, block.columns);
      *values = totals.is_first ? total : combine<O>(*values, total);
    } else if (pitch.column == 1) {
      fold_down<O>(values, 1, totals.is_first, x, block.columns);
    } else {
      fold_down<O>(values, pitch.column, totals.is_first, x, block.columns);
    }
  }
}

template <Op O, class T>
void merge(const Totals& totals, const Totals& later, int64_t count) {
  fold_down<O>(static_cast<T*>(totals.values), 1, false, static_cast<const T*>(later.values),
               count);
}

template <Op O, class T>
constexpr FoldLoops loops{fold<O, T>, merge<O, T>};

FoldLoops find(Op op, DType dtype) {
  return with_element_type(dtype, [=]<class T>(T) {
    if constexpr (!is_half<T>) {
      if (op == Op::add) return loops<Op::add, T>;
      if (op == Op::multiply) return loops<Op::multiply, T>;
    }
    if constexpr (scalar::Real<T>) {
      return op == Op::maximum ? loops<Op::maximum, T> : loops<Op::minimum, T>;
    }
    return FoldLoops{};
  });
}

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
FoldLoops find_fold(Op op, DType dtype) { return HWY_DYNAMIC_DISPATCH(find)(op, dtype); }

}  // namespace porcini::cpu
#endif
