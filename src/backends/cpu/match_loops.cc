// Overlaps and their arg-maxima in one pass. It takes plain boxes only, for which it gives the same
// bits as the overlap's definition with less work.

#include <algorithm>
#include <bit>
#include <limits>

#include "backends/cpu/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/match_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/boxes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace porcini::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<int32_t> ints;
constexpr int64_t lanes = hn::MaxLanes(floats);
using Ints = hn::Vec<decltype(ints)>;
using BoxVector = Boxes<hn::ScalableTag<float>>;

/// Among plain boxes nothing overflows, no overlap is negative or NaN, and a divisor is too large
/// for the epsilon to change it.
HWY_INLINE bool are_plain(const BoxVector& boxes) {
  const auto reach = hn::Abs(boxes.x0) + hn::Abs(boxes.y0) + hn::Abs(boxes.x1) + hn::Abs(boxes.y1);
  return hn::AllTrue(floats,
                     hn::And(boxes.area >= hn::Set(floats, 1), reach < hn::Set(floats, 0x1p60F)));
}

/// Its bits, which as integers keep the order of floats from zero up, and have more of the
/// processor's ports to run on. Where the overlap is zero, they may be negative.
template <bool OverUnion>
HWY_INLINE Ints overlap_bits(const BoxVector& a, const BoxVector& b) {
  const Ints width = hn::Max(hn::BitCast(ints, a.shared_width(b)), hn::Zero(ints));
  const auto shared = hn::BitCast(floats, width) * a.shared_height(b);
  return hn::BitCast(ints, shared / (OverUnion ? a.area + b.area - shared : b.area));
}

/// The best overlap that each lane has seen, and where first. Zeros are a zero at the start.
struct Leaders {
  Ints bits, positions;

  HWY_INLINE void challenge(Ints challenger, Ints position) {
    positions = hn::IfThenElse(challenger > bits, position, positions);
    bits = hn::Max(bits, challenger);
  }

  /// Each lane goes to a total of its own.
  HWY_INLINE void fold_down(const Totals& totals, int64_t at) const {
    float* const values = static_cast<float*>(totals.values) + at;
    auto value = hn::BitCast(floats, bits);
    Ints position = positions + hn::Set(ints, totals.position);
    if (!totals.is_first) {
      const auto wins = value > hn::LoadU(floats, values);
      value = hn::IfThenElse(wins, value, hn::LoadU(floats, values));
      position = hn::IfThenElse(hn::RebindMask(ints, wins), position,
                                hn::LoadU(ints, totals.positions + at));
    }
    hn::StoreU(value, floats, values);
    hn::StoreU(position, ints, totals.positions + at);
  }
};

/// Columns, a vector at a time. A last part of one is filled up with the columns before it, and
/// seeing those again changes no leader.
struct Columns {
  const float* const* data;
  int64_t count;

  int64_t start(int64_t column) const { return std::min(column, count - lanes); }
  HWY_INLINE BoxVector at(int64_t column) const { return BoxVector::load(data, start(column)); }
};

/// Nothing branches on an overlap. A row's leaders only know in which stretch of this many columns
/// they lie, and that is searched again if one of them wins.
constexpr int64_t stretch = 8 * lanes;

struct Row {
  Ints best;
  Leaders leaders;
  std::array<float, 5> box;
  int32_t index;

  template <bool OverUnion>
  HWY_INLINE void fold_across(const Totals& totals, const Columns& columns) const {
    const Ints wanted = hn::MaxOfLanes(ints, best);
    const auto value = std::bit_cast<float>(hn::GetLane(wanted));
    const int64_t at = index * totals.pitch.row;
    float& total = static_cast<float*>(totals.values)[at];
    if (!totals.is_first && !(value > total)) return;
    total = value;
    const Ints tied = hn::IfThenElse(best == wanted, leaders.positions,
                                     hn::Set(ints, std::numeric_limits<int32_t>::max()));
    for (int64_t column = hn::GetLane(hn::MinOfLanes(ints, tied));; column += lanes) {
      const Ints bits = overlap_bits<OverUnion>(columns.at(column), BoxVector::repeat(box));
      const int64_t lane = hn::FindFirstTrue(ints, hn::Max(bits, hn::Zero(ints)) == wanted);
      if (lane < 0) continue;
      totals.positions[at] = static_cast<int32_t>(totals.position + columns.start(column) + lane);
      return;
    }
  }
};

template <bool OverUnion>
HWY_FLATTEN bool match(std::span<const Totals> all_totals, const BoxRows& boxes, Block block) {
  if (block.columns < lanes) return false;
  const Columns columns{boxes.data.data(), block.columns};
  bool is_plain = true;
  BoxVector hull = columns.at(0);
  for (int64_t column = 0; column < columns.count; column += lanes) {
    const BoxVector each = columns.at(column);
    is_plain &= are_plain(each);
    hull = {hn::Min(hull.x0, each.x0), hn::Min(hull.y0, each.y0), hn::Max(hull.x1, each.x1),
            hn::Max(hull.y1, each.y1), hull.area};
  }

  // Anchors lie on a grid, so most rows are apart from all of a block. Those go to the back.
  const Ints zero = hn::Zero(ints);
  std::array<Row, largest_match.rows> rows;
  Row* near_end = rows.data();
  Row* apart = near_end + block.rows;
  for (int32_t index = 0; index < block.rows; ++index) {
    Row row{zero, {zero, zero}, {}, index};
    for (size_t i = 0; i < 5; ++i) row.box[i] = boxes.data[5 + i][index * boxes.row_pitch[5 + i]];
    const BoxVector box = BoxVector::repeat(row.box);
    is_plain &= are_plain(box);
    const auto meets = hn::Min(hull.shared_width(box), hull.shared_height(box)) > hn::Zero(floats);
    *(hn::AllFalse(floats, meets) ? --apart : near_end++) = row;
  }
  if (!is_plain) return false;

  const std::span near(rows.data(), near_end);
  for (int32_t first = 0; first < columns.count; first += stretch) {
    for (int64_t column = first; column < std::min(first + stretch, columns.count);
         column += lanes) {
      const BoxVector firsts = columns.at(column);
      Leaders down{zero, zero};
#pragma GCC unroll 2
      for (Row& row : near) {
        const Ints bits = overlap_bits<OverUnion>(firsts, BoxVector::repeat(row.box));
        down.challenge(bits, hn::Set(ints, row.index));
        row.best = hn::Max(row.best, bits);
      }
      for (const Totals& totals : all_totals) {
        if (totals.pitch.column != 0) down.fold_down(totals, columns.start(column));
      }
    }
    for (Row& row : near) row.leaders.challenge(row.best, hn::Set(ints, first));
  }
  for (const Totals& totals : all_totals) {
    if (totals.pitch.column != 0) continue;
    for (const Row& row : std::span(rows).first(block.rows))
      row.fold_across<OverUnion>(totals, columns);
  }
  return true;
}

MatchLoop find(Op op) { return op == Op::overlap_over_union ? match<true> : match<false>; }

}  // namespace
}  // namespace porcini::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace porcini::cpu {

HWY_EXPORT(find);
MatchLoop find_match(Op op) { return HWY_DYNAMIC_DISPATCH(find)(op); }

}  // namespace porcini::cpu
#endif
