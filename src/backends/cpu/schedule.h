#pragma once

#include "backends/cpu/chain.h"

namespace porcini::cpu {

/// How a kernel's domain is cut into cache-sized blocks, in what order they run, and which may run
/// at once. It depends on sizes alone, never on the number of threads, so results repeat exactly.
struct Schedule {
  explicit Schedule(const Kernel& kernel);

  struct Loop {
    int64_t axis;
    int64_t extent;
    /// A block's length along the axis, and the number of blocks.
    int64_t step;
    int64_t count;
  };

  /// One for each axis, outermost first. Blocks are numbered in the order in which they run.
  std::vector<Loop> loops;
  /// A whole block. Those at the edges are smaller.
  Block block;
  /// The loops along a block's rows and columns. A domain of rank 1 has no row loop: -1.
  int row_loop = -1;
  int column_loop = 0;

  /// Of each instruction.
  std::vector<Stage> stages;
  /// Its results are written past the caches.
  bool streams;
  /// It is an overlap and its arg-maxima, which a `MatchLoop` can do in one pass.
  bool matches;

  /// The loops before this one fold nothing, so their iterations, the groups, are independent.
  int split_loop = 0;
  int64_t groups = 1;
  int64_t blocks_per_group = 1;
  /// Where groups are few, `split_loop` is cut into parts too. Each folds into totals of its own.
  int64_t parts = 1;
  /// If not 0, the kernel scatters whole rows to this many targets, and the threads share those
  /// out instead: each walks every block, and writes only to its own.
  int64_t shared_targets = 0;

  /// The first block of a part of a group. `part` may be `parts`, for the end.
  int64_t first_block(int64_t group, int64_t part) const;

  Pitch pitch_of(const Access& access) const;
  /// Whether each block of `access` lies in memory as a register does.
  bool is_contiguous(const Access& access) const;
};

/// The load that a reduction can read straight from memory, with no register between: its rows
/// along `columns` are dense. An arg-reduction also widens half precision as it reads.
const Instruction* direct_source(const Kernel& kernel, const Instruction& reduction,
                                 int64_t columns);

/// The load of the indices of a gather or a scatter, which reads them straight from memory.
const Instruction* direct_indices(const Kernel& kernel, const Instruction& lookup);

/// Whether it is an overlap that can read its boxes straight from memory: the first are dense along
/// `columns`, and the second do not change along it.
bool is_pairwise(const Kernel& kernel, const Instruction& instruction, int64_t columns);

}  // namespace porcini::cpu
