// Loops that keep the best value of a reduction and where it first occurs.

#include <algorithm>
#include <array>
#include <bit>

#include "backends/cpu/element_types.h"
#include "backends/cpu/loops.h"
#include "core/shape.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/best_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

/// The elements are of type `S`, which may be a half. The totals are of type `T`.
template <bool Maximum, class S>
struct Best {
  using T = std::conditional_t<is_half<S>, float, S>;
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr int64_t lanes = hn::MaxLanes(D{});
  /// A row is searched in groups of this many vectors, and in runs of 64 groups.
  static constexpr int64_t group_size = 4;
  static constexpr int64_t longest_run = 64 * group_size * lanes;

  static HWY_INLINE T wide(S x) { return scalar::cast<T>(x); }
  static HWY_INLINE bool beats(T x, T best) { return scalar::beats<Maximum>(x, best); }
  static HWY_INLINE V better(V a, V b) { return Maximum ? hn::Max(a, b) : hn::Min(a, b); }

  static HWY_INLINE T best_lane(V v) {
    if constexpr (sizeof(T) >= 4) {
      return hn::GetLane(Maximum ? hn::MaxOfLanes(D{}, v) : hn::MinOfLanes(D{}, v));
    } else {
      std::array<T, lanes> each;
      hn::StoreU(v, D{}, each.data());
      T best = each[0];
      for (const T x : each) best = Maximum ? std::max(best, x) : std::min(best, x);
      return best;
    }
  }

  /// The first of `count` vectors, 64 at most, that holds `wanted`. It has no branch to mispredict,
  /// so the processor reads on into the next row meanwhile.
  template <class VectorAt>
  static HWY_INLINE int64_t first_with(T wanted, int64_t count, const VectorAt& vector_at) {
    uint64_t hits = 0;
    for (int64_t i = count; i-- > 0;) {
      hits = 2 * hits + (hn::AllFalse(D{}, vector_at(i) == hn::Set(D{}, wanted)) ? 0 : 1);
    }
    return std::countr_zero(hits);
  }

  /// Where the best of `count` elements first occurs, or -1 if it cannot beat `to_beat`. They fill
  /// from 1 to 64 groups, of which the last may overlap the one before.
  template <int64_t Group>
  static HWY_INLINE int64_t search(const S* x, int64_t count, const T* to_beat) {
    const D d;
    const auto start_of = [&](int64_t group) {
      return std::min(group * Group * lanes, count - Group * lanes);
    };
    const int64_t groups = ceil_div(count, Group * lanes);
    std::array<T, 64 * lanes> group_best;
    V best = load_wide(d, x);
    V sum = hn::Zero(d);  // The cheapest way to tell that there may be a NaN.
    for (int64_t group = 0; group < groups; ++group) {
      const S* const first = x + start_of(group);
      V own = load_wide(d, first);
      V own_sum = own;
#pragma GCC unroll 4
      for (int64_t i = 1; i < Group; ++i) {
        const V next = load_wide(d, first + i * lanes);
        own = better(own, next);
        own_sum = own_sum + next;
      }
      hn::StoreU(own, d, &group_best[group * lanes]);
      best = better(best, own);
      sum = sum + own_sum;
    }
    if constexpr (scalar::Float<T>) {
      if (HWY_UNLIKELY(!hn::AllFalse(d, hn::IsNaN(sum)))) return search_one_by_one(x, count);
    }
    const T wanted = best_lane(best);
    if (to_beat != nullptr && !beats(wanted, *to_beat)) return -1;

    int64_t at = start_of(first_with(wanted, groups, [&](int64_t group) HWY_ATTR {
      return hn::LoadU(d, &group_best[group * lanes]);
    }));
    if constexpr (Group > 1) {
      at += lanes * first_with(wanted, Group, [&](int64_t i) HWY_ATTR {
              return load_wide(d, x + at + i * lanes);
            });
    }
    return at + hn::FindKnownFirstTrue(d, load_wide(d, x + at) == hn::Set(d, wanted));
  }

  static int64_t search_one_by_one(const S* x, int64_t count) {
    int64_t position = 0;
    for (int64_t i = 1; i < count; ++i) {
      if (beats(wide(x[i]), wide(x[position]))) position = i;
    }
    return position;
  }

  /// Folds a row into one total.
  static HWY_INLINE void across(const Totals& totals, int64_t at, const S* row, int64_t length) {
    T& total = static_cast<T*>(totals.values)[at];
    for (int64_t start = 0; start < length; start += longest_run) {
      const S* const x = row + start;
      const int64_t count = std::min(length - start, longest_run);
      const T* const to_beat = totals.is_first && start == 0 ? nullptr : &total;
      const int64_t position = count >= group_size * lanes ? search<group_size>(x, count, to_beat)
                               : count >= lanes            ? search<1>(x, count, to_beat)
                                                           : search_one_by_one(x, count);
      if (position < 0 || (to_beat != nullptr && !beats(wide(x[position]), total))) continue;
      total = wide(x[position]);
      totals.positions[at] = static_cast<int32_t>(totals.position + start + position);
    }
  }

  /// Folds a row into a row of totals, `stride` apart.
  static HWY_INLINE void down(const Totals& totals, int64_t at, int64_t stride,
                              const S* HWY_RESTRICT x, int64_t count) {
    T* HWY_RESTRICT const values = static_cast<T*>(totals.values) + at;
    int32_t* HWY_RESTRICT const positions = totals.positions + at;
    const int32_t position = totals.position;
    if (totals.is_first) {
      for (int64_t i = 0; i < count; ++i) values[i * stride] = wide(x[i]);
      for (int64_t i = 0; i < count; ++i) positions[i * stride] = position;
      return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) {
      const T best = values[i * stride];
      const int32_t best_position = positions[i * stride];
      const bool wins = beats(wide(x[i]), best);
      values[i * stride] = wins ? wide(x[i]) : best;
      positions[i * stride] = wins ? position : best_position;
    }
  }

  static HWY_INLINE hn::Mask<D> wins_over(V x, V best) {
    if constexpr (scalar::Float<T>) {
      return hn::AndNot(Maximum ? hn::Le(x, best) : hn::Ge(x, best), hn::Eq(best, best));
    } else {
      return Maximum ? hn::Gt(x, best) : hn::Lt(x, best);
    }
  }

  /// Folds `Rows` rows into one dense row of totals, which it reads and writes only once.
  template <int Rows>
  static HWY_INLINE void down_rows(const Totals& totals, const S* x, const Source& source,
                                   int64_t count) {
    const D d;
    const hn::RebindToSigned<D> di;
    T* const values = static_cast<T*>(totals.values);
    int32_t* const positions = totals.positions;
    const int64_t pitch = source.row_pitch;
    const int32_t position = totals.position;
    // Rows that abut are fetched in the order of their addresses, which memory serves faster.
    const S* const later = x + source.ahead / int64_t{sizeof(S)};
    const Pitch fetch = pitch == count ? Pitch{lanes, Rows} : Pitch{pitch, 1};

    const auto fold_at = [&](int64_t i, bool is_first) HWY_ATTR {
      V best = is_first ? load_wide(d, x + i) : hn::LoadU(d, values + i);
      auto where = is_first ? hn::Set(di, position) : hn::LoadU(di, positions + i);
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
        if (Rows > 1) __builtin_prefetch(later + row * fetch.row + i * fetch.column, 0, 2);
        const V v = load_wide(d, x + row * pitch + i);
        const auto wins = wins_over(v, best);
        best = hn::IfThenElse(wins, v, best);
        where = hn::IfThenElse(hn::RebindMask(di, wins), hn::Set(di, position + row), where);
      }
      hn::StoreU(best, d, values + i);
      hn::StoreU(where, di, positions + i);
    };
    const bool is_first = totals.is_first;
    for (int64_t i = 0; i + lanes <= count; i += lanes) fold_at(i, is_first);
    if (count % lanes != 0) fold_at(count - lanes, is_first);  // Folding twice changes nothing.
  }

  static HWY_FLATTEN void fold(const Totals& block_totals, const Source& source, Block block) {
    Totals totals = block_totals;
    const Pitch pitch = totals.pitch;
    for (int64_t row = 0, rows = 1; row < block.rows; row += rows, totals.pass(rows)) {
      const S* const x = static_cast<const S*>(source.data) + row * source.row_pitch;
      rows = 1;
      if (pitch.column == 0) {
        across(totals, row * pitch.row, x, block.columns);
        continue;
      }
      // Positions fill a vector just when the totals do.
      if constexpr (sizeof(T) == sizeof(int32_t)) {
        if (pitch.column == 1 && pitch.row == 0 && block.columns >= lanes) {
          rows = block.rows - row >= rows_at_once ? rows_at_once : 1;
          if (rows > 1) down_rows<rows_at_once>(totals, x, source, block.columns);
          if (rows == 1) down_rows<1>(totals, x, source, block.columns);
          continue;
        }
      }
      if (pitch.column == 1) {
        down(totals, row * pitch.row, 1, x, block.columns);
      } else {
        down(totals, row * pitch.row, pitch.column, x, block.columns);
      }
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

FoldLoops find(Op op, DType source) {
  return with_element_type(source, [=]<class S>(S) {
    if constexpr (!scalar::is_complex<S>) {
      return op == Op::maximum ? FoldLoops{Best<true, S>::fold, Best<true, S>::merge}
                               : FoldLoops{Best<false, S>::fold, Best<false, S>::merge};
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
FoldLoops find_best(Op op, DType source) { return HWY_DYNAMIC_DISPATCH(find)(op, source); }

}  // namespace porcini::cpu
#endif
