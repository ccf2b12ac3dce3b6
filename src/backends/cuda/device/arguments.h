#pragma once

// What the host and a generated kernel must agree on. Both compile this text, so it uses no
// standard header.
//
// Every kernel has one plan. The domain's axes are either fixed or swept. A point of the fixed axes
// is an item, and a point of the swept axes is a step. Each thread has one item, and shares that
// item's steps with other threads: its fellow lanes in the block, and those of the other parts.
// Both are counted in packs, which are runs of points along the innermost axis. A kernel that
// transposes has a block for each square tile of its two swept axes instead.

namespace porcini::cuda {

inline constexpr int warp_threads = 32;
inline constexpr int block_threads = 256;
/// The most that one instruction loads or stores.
inline constexpr int vector_bytes = 16;
/// The most static shared memory that a block may have.
inline constexpr int shared_bytes = 48 << 10;
/// The most that the running state of one reduction takes.
inline constexpr int fold_bytes = 16;

/// The widest word that `bytes` bytes can be moved in, given that alignment.
constexpr long word_bytes(long bytes) {
  return bytes % vector_bytes == 0 ? vector_bytes : bytes & -bytes;
}

/// How a pack's elements are fetched or written.
enum class Pattern {
  /// One at a time.
  strided,
  /// They are one element.
  uniform,
  /// They are adjacent, and aligned to the `word_bytes` of them all.
  vector,
};

/// What one launch does, where a kernel needs several.
enum class Pass {
  only,
  /// A split reduction leaves each part's totals in the scratch memory, and then merges them.
  partial,
  merge,
  /// A parallel scatter keeps the last step that aims at each target in the scratch memory: it
  /// clears those entries, raises them, and lets the steps that hold them write.
  clear,
  claim,
  write,
  /// A scatter that adds lets all its steps do so at once.
  atomic,
};

/// Parts run along the grid's y, and items along its x.
struct Launch {
  Pass pass;
  /// A block has `1 << lane_bits` threads for each item, `1 << spacing_bits` apart.
  int lane_bits;
  int spacing_bits;
  long items;
  long steps;
  void* scratch;
};

struct Axis {
  long extent;
  /// For `n` below 2^31, `n / extent` is `((n * multiplier >> 32) + n) >> shift`.
  unsigned multiplier;
  unsigned shift;
};

/// A tensor that a kernel reads or writes. Strides count elements.
struct Operand {
  /// Of the element at the domain's origin.
  void* address;
  /// Between the points of a pack.
  long stride;
  /// The computed axis of a gather or a scatter.
  long indexed_extent;
  long indexed_stride;
};

/// One element of any dtype.
struct Number {
  unsigned long low;
  unsigned long high;
};

}  // namespace porcini::cuda
