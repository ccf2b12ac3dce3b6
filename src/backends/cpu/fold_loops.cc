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

namespace hn = hwy::HWY_NAMESPACE;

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

/// Where `wanted`, or any NaN, first occurs. It does occur.
template <class T>
HWY_INLINE int64_t find_first(const T* HWY_RESTRICT x, int64_t count, T wanted) {
  const hn::ScalableTag<T> d;
  constexpr int64_t lanes = hn::MaxLanes(d);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto v = hn::LoadU(d, x + i);
    auto hits = hn::Eq(v, hn::Set(d, wanted));
    if constexpr (scalar::Float<T>) hits = hn::Or(hits, hn::IsNaN(v));
    if (!hn::AllFalse(d, hits)) return i + hn::FindFirstTrue(d, hits);
  }
  while (x[i] != wanted && !scalar::is_nan(x[i])) ++i;
  return i;
}

/// Folds plain values.
template <Op O, class T>
struct Plain {
  static HWY_INLINE void across(const Totals& totals, int64_t at, const T* x, int64_t count) {
    T& total = static_cast<T*>(totals.values)[at];
    const T row = fold_row<O>(x, count);
    total = totals.is_first ? row : combine<O>(total, row);
  }

  static HWY_INLINE void down(const Totals& totals, int64_t at, int64_t stride,
                              const T* HWY_RESTRICT x, int64_t count) {
    T* HWY_RESTRICT const values = static_cast<T*>(totals.values) + at;
    if (totals.is_first) {
      for (int64_t i = 0; i < count; ++i) values[i * stride] = x[i];
    } else {
      for (int64_t i = 0; i < count; ++i) values[i * stride] = combine<O>(values[i * stride], x[i]);
    }
  }

  static void merge(const Totals& totals, const Totals& later, int64_t count) {
    down(totals, 0, 1, static_cast<const T*>(later.values), count);
  }
};

/// Keeps the best value and where it first occurs.
template <Op O, class T>
struct Positioned {
  static HWY_INLINE bool beats(T x, T best) { return scalar::beats<O == Op::maximum>(x, best); }

  static HWY_INLINE void across(const Totals& totals, int64_t at, const T* x, int64_t count) {
    T& total = static_cast<T*>(totals.values)[at];
    const T best = fold_row<O>(x, count);
    if (!totals.is_first && !beats(best, total)) return;
    const int64_t position = find_first(x, count, best);
    total = x[position];
    totals.positions[at] = totals.position + static_cast<int32_t>(position);
  }

  static HWY_INLINE void down(const Totals& totals, int64_t at, int64_t stride,
                              const T* HWY_RESTRICT x, int64_t count) {
    T* HWY_RESTRICT const values = static_cast<T*>(totals.values) + at;
    int32_t* HWY_RESTRICT const positions = totals.positions + at;
    const int32_t position = totals.position;
    if (totals.is_first) {
      for (int64_t i = 0; i < count; ++i) values[i * stride] = x[i];
      for (int64_t i = 0; i < count; ++i) positions[i * stride] = position;
      return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) {
      const T best = values[i * stride];
      const int32_t best_position = positions[i * stride];
      const bool wins = beats(x[i], best);
      values[i * stride] = wins ? x[i] : best;
      positions[i * stride] = wins ? position : best_position;
    }
  }

  static void merge(const Totals& totals, const Totals& later, int64_t count) {
    T* HWY_RESTRICT const values = static_cast<T*>(totals.values);
    const T* HWY_RESTRICT const x = static_cast<const T*>(later.values);
    for (int64_t i = 0; i < count; ++i) {
      if (!beats(x[i], values[i])) continue;
      values[i] = x[i];
      totals.positions[i] = later.positions[i];
    }
  }
};

template <class Folder, class T>
HWY_FLATTEN void fold(const Totals& block_totals, const void* values, Block block) {
  Totals totals = block_totals;
  const Pitch pitch = totals.pitch;
  for (int64_t row = 0; row < block.rows; ++row) {
    const T* const x = static_cast<const T*>(values) + row * block.columns;
    if (pitch.column == 0) {
      Folder::across(totals, row * pitch.row, x, block.columns);
    } else if (pitch.column == 1) {
      Folder::down(totals, row * pitch.row, 1, x, block.columns);
    } else {
      Folder::down(totals, row * pitch.row, pitch.column, x, block.columns);
    }
    if (pitch.row == 0) {
      totals.is_first = false;
      totals.position = scalar::add(totals.position, 1);
    }
  }
}

template <template <Op, class> class Folder, Op O, class T>
constexpr FoldLoops loops{fold<Folder<O, T>, T>, Folder<O, T>::merge};

FoldLoops find(Op op, DType dtype, bool with_positions) {
  return with_element_type(dtype, [=]<class T>(T) {
    if constexpr (!is_half<T>) {
      if (op == Op::add) return loops<Plain, Op::add, T>;
      if (op == Op::multiply) return loops<Plain, Op::multiply, T>;
    }
    if constexpr (scalar::Real<T>) {
      if (op == Op::maximum) {
        return with_positions ? loops<Positioned, Op::maximum, T> : loops<Plain, Op::maximum, T>;
      }
      return with_positions ? loops<Positioned, Op::minimum, T> : loops<Plain, Op::minimum, T>;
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
FoldLoops find_fold(Op op, DType dtype, bool with_positions) {
  return HWY_DYNAMIC_DISPATCH(find)(op, dtype, with_positions);
}

}  // namespace porcini::cpu
#endif
