#pragma once

// What the host tells each routine's kernel. Both compile this text, so it uses no standard header.

#include "backends/common/sampling.h"
#include "backends/cuda/device/arguments.h"

namespace porcini::cuda {

/// The routine's inputs, then its results, and then any scratch memory.
struct Buffers {
  void* at[11];  // NOLINT(modernize-avoid-c-arrays)
};

/// Windows over channels-last images of three axes.
struct Pooling {
  struct Along {
    long extent = 1;
    long places = 1;
    long size = 1;
    long stride = 1;
    long before = 0;
  };
  long images;
  long channels;
  Along deep = {};
  Along down = {};
  Along across = {};
};

struct Rows {
  long count;
  long length;
  /// The threads that share a row: a power of two.
  int lanes;
};

/// A tensor of three axes, whose middle one is scanned. Each line along that is cut into parts.
struct Scanning {
  /// Adjacent elements that a thread takes at a time.
  static constexpr int run = 4;

  long outer;
  long length;
  long inner;
  bool reverse;
  /// The threads that share a part: one, or a warp.
  int lanes;
  long parts;
  long part_length;
  /// If so, the launch only leaves each part's total in the scratch memory.
  bool finds_totals;
};

/// One launch of a merge sort. It leaves each row as `runs` sorted runs of `kept` entries or, if
/// that is one run, their positions.
struct Sorting {
  /// Entries that a block sorts in its shared memory, and that a thread merges.
  static constexpr int tile = 2048;
  static constexpr int stretch = 8;

  long rows;
  long length;
  bool descends;
  /// The entries in each of the first runs: a power of two, and at most a tile.
  int span;
  long runs;
  long kept;
  /// What the launch before left.
  long given_runs = 0;
  long given_kept = 0;
};

/// The turn of the boxes from `first` to `last` to suppress those after them.
struct Suppression {
  static constexpr int word_bits = 32;

  long boxes;
  /// That a bit for each box takes.
  long words;
  long first;
  long last;
};

/// Regions of channels-last images.
struct Regions {
  long count;
  long images;
  long height;
  long width;
  long channels;
  long rows;
  long columns;
  SamplingRule rule;
};

}  // namespace porcini::cuda
