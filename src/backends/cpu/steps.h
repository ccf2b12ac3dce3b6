#pragma once

#include <variant>

#include "backends/cpu/schedule.h"

// A kernel as the calls that the interpreter makes for each block.

namespace porcini::cpu {

/// Finds each block of one access.
struct Cursor {
  /// A position in `Steps::slots`.
  int slot;
  /// In bytes: of the first block, and from one iteration of each loop to the next.
  int64_t offset;
  Dims advance;
  Pitch pitch;
};

/// Points a register at memory, to be read or written in place.
struct Aim {
  int target;
  Cursor at;
};
struct AimAtNumber {
  int target;
  int number;
};
/// Fills a register with the offsets, in elements, at which a cursor would read.
struct Count {
  int target;
  Cursor at;
};
struct Pack {
  CopyLoop loop;
  int target;
  Cursor from;
};
/// Packs all the fields of dense records, such as the coordinates of boxes, in one pass.
struct Deal {
  DealLoop loop;
  std::vector<int> targets;
  Cursor from;
};
struct Unpack {
  CopyLoop loop;
  int source;
  Cursor to;
};
/// Fills a register from one that holds a single element.
struct Repeat {
  CopyLoop loop;
  int target;
  int source;
};
struct Map {
  static constexpr size_t most_sources = 10;

  MapLoop loop;
  int target;
  std::vector<int> sources;
  /// It computes one element, which stands for the whole block.
  bool is_single;
};
/// An overlap of boxes along the columns with boxes along the rows, all read in place.
struct Pairs {
  MapLoop row_loop;
  int target;
  std::vector<Cursor> sources;
  /// If set, the only other steps are folds of the overlap, and this tries to do them all.
  MatchLoop match = nullptr;
};
/// A gather into `values`, or a scatter from them.
struct LookUp {
  LookupLoop loop;
  int values;
  /// A register, or memory that it reads in place.
  std::variant<int, Cursor> indices;
  Cursor table;
  IndexedAxis axis;
  bool scatters = false;
};
/// A chain, with each port in memory, in a register, or nowhere.
struct Run {
  struct Home {
    std::variant<std::monostate, int, Cursor> place;
    /// In bytes. That of a register's rows follows from the block.
    Pitch pitch = {0, 0};
  };

  ChainLoop loop;
  std::vector<Link> links;
  std::vector<Home> homes = {};
  bool in_bands = false;
};
struct Fold {
  FoldLoops loops;
  /// A register, or memory that it reads in place. With neither, a chain adds to the totals, and
  /// this only sets them to zero at the start.
  std::variant<std::monostate, int, Cursor> source;
  Cursor values;
  std::optional<Cursor> positions;
  /// The loops that it folds along.
  std::vector<int> folded;
  /// Of all its totals.
  int64_t count;
  int64_t element_size;
};

struct Step {
  std::variant<Aim, AimAtNumber, Count, Pack, Deal, Unpack, Repeat, Map, Pairs, LookUp, Run, Fold>
      action;
  /// The innermost loop that its result depends on, or -1. It runs only when that loop, or one
  /// outside it, has moved on.
  int depth;
};

struct Steps {
  Steps(const Kernel& kernel, const Schedule& schedule);

  std::vector<Step> steps;
  /// The program's slots that the kernel uses.
  std::vector<int> slots;
  /// Where each register lies in a thread's scratch memory, until it is aimed elsewhere.
  std::vector<int64_t> homes;
  int64_t scratch_bytes = 0;
};

}  // namespace porcini::cpu
