#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "core/dtype.h"
#include "primitives/op.h"

// The inner loops. Each is compiled for every instruction set, and these functions return the best
// that the machine runs. A register is a block's elements, row after row with no gaps.

namespace porcini::cpu {

inline constexpr int64_t cache_line = 64;

/// How many elements lie between `address` and the next start of a cache line.
template <class T>
int64_t elements_to_line(const T* address) {
  return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(address) % cache_line / sizeof(T));
}

struct Block {
  int64_t rows;
  int64_t columns;

  int64_t size() const { return rows * columns; }
};

/// How a block lies in memory, in elements.
struct Pitch {
  int64_t row;
  int64_t column;
};

/// Computes `count` elements. `out` overlaps no input.
using MapLoop = void (*)(void* out, const void* const* in, int64_t count);

/// Bit i of `singles` says that input i is one element, for all the others. Null if there is no
/// loop for that.
MapLoop find_map(Op op, DType operands, DType result, unsigned singles);
/// Null unless `op` has a loop written by hand, which is faster than `find_map`'s.
MapLoop find_tuned_map(Op op, DType operands, DType result);
/// For the overlap patterns. With `one_box`, the second box's five inputs are single elements.
MapLoop find_overlap(Op op, bool one_box, bool streaming);

/// Copies a block between any two layouts.
using CopyLoop = void (*)(void* to, Pitch to_pitch, const void* from, Pitch from_pitch,
                          Block block);

/// A streaming loop writes past the caches. Call `hwy::FlushStream` before others read.
CopyLoop find_copy(DType dtype, bool streaming);

/// Deals `count` records of a few fields each out to one register for each field.
using DealLoop = void (*)(void* const* fields, const void* records, int64_t count);

inline constexpr int64_t most_fields = 4;
DealLoop find_deal(DType dtype, int64_t fields);

/// The indices from `begin` to before `end`.
struct IndexRange {
  int64_t begin;
  int64_t end;

  bool has(int64_t index) const {
    return static_cast<uint64_t>(index) - begin < static_cast<uint64_t>(end - begin);
  }
};

/// A block of a table, with one more axis, of that `stride`, that `indices` select along. A gather
/// gives zeros for those outside `range`, and a scatter skips them.
struct Lookup {
  std::byte* table;
  Pitch pitch;
  int64_t stride;
  const int64_t* indices;
  Pitch index_pitch;
  IndexRange range;
};
using LookupLoop = void (*)(void* values, const Lookup& lookup, Block block);

LookupLoop find_gather(DType dtype);
/// `op` is that of the instruction.
LookupLoop find_scatter(DType dtype, Op op);

/// The running results of a reduction, for one block. A pitch is 0 along what is folded.
struct Totals {
  void* values;
  /// Of an arg-reduction only.
  int32_t* positions;
  Pitch pitch;
  /// Nothing has been folded into them yet.
  bool is_first;
  /// Where the block starts along the folded axis.
  int32_t position;

  /// Moves on past that many rows of the block.
  void pass(int64_t rows) {
    if (pitch.row != 0) return;
    is_first = false;
    position = static_cast<int32_t>(position + rows);
  }
};

/// The block to fold. It need not be a register, but its rows are dense.
struct Source {
  const void* data;
  int64_t row_pitch;
  /// How many bytes further on the next block lies, to be fetched meanwhile.
  int64_t ahead;
};

/// An arg-reduction down the columns takes this many rows in one pass over its totals.
inline constexpr int rows_at_once = 4;

struct FoldLoops {
  void (*fold)(const Totals& totals, const Source& source, Block block);
  /// Folds in `count` totals of a later part of the folded axes.
  void (*merge)(const Totals& totals, const Totals& later, int64_t count);
};

FoldLoops find_fold(Op op, DType dtype);
/// For an arg-reduction. It widens a `source` of half precision by itself.
FoldLoops find_best(Op op, DType source);

/// The five inputs of an overlap's first box, which are dense along the columns, and the five of
/// its second, which are `row_pitch` apart along the rows.
struct BoxRows {
  std::array<const float*, 10> data;
  std::array<int64_t, 10> row_pitch;
};

/// Folds a block of overlaps into arg-maxima down its columns or across its rows, without storing
/// it. Does nothing, and says so, if the block is narrow or a box is empty, huge or NaN.
using MatchLoop = bool (*)(std::span<const Totals> totals, const BoxRows& boxes, Block block);

inline constexpr Block largest_match{128, 1024};
MatchLoop find_match(Op op);

}  // namespace porcini::cpu
