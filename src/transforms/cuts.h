#pragma once

#include "transforms/program.h"

namespace porcini {

/// A way to do a step in tiles, along one axis of its kernel or one factor of its routine.
struct Cut {
  /// How the tiles share one use of a slot.
  struct Share {
    int slot;
    bool writes;
    /// The bytes that all the tiles together move on by. With 0, each reads it whole, or writes a
    /// partial result for `fold` to combine.
    int64_t travel;
    /// Of n tiles, each keeps to its own nth of the slot.
    bool is_piecewise;
    DType dtype;
    Op fold = Op::add;
  };

  /// In the order of `Step::uses`.
  std::vector<Share> shares = {};
  /// The number of tiles must divide it.
  int64_t extent;
  /// Of a routine: its operands' axes that are cut.
  std::vector<FactorRule::Dimension> dimensions = {};
};

std::vector<Cut> cuts_of(const Program& program, const Program::Step& step);

/// The step for one of `count` tiles, with these `slots` for its shares.
Program::Step tile_of(Program::Step step, const Cut& cut, int64_t count,
                      const std::vector<int>& slots);

}  // namespace porcini
