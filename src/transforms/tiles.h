#pragma once

#include "transforms/program.h"

namespace porcini {

/// Several steps as one, which runs them all on one tile of their tensors and then on the next. So
/// what passes between them stays in the cache, and is never stored whole. Tiles are independent.
struct Tiled final : Routine {
  int64_t count = 0;
  /// The steps for one tile. Its first slots are the call's inputs and then its results, the others
  /// lie in its arena, and its numbers are the caller's.
  Program body;
  /// For each of those first slots, the bytes from one tile to the next.
  Dims pitches;
  int64_t all_operations = 0;

  std::string describe() const override;
  Types infer(const Values& /*inputs*/) const override { return {}; }
  int64_t operations(const Types& /*inputs*/) const override { return all_operations; }
};

/// Replaces each run of steps that gains by it with a `Tiled` call. Its kernels are coalesced.
void tile(Program& program, const std::vector<bool>& expiring, Capabilities capabilities);

}  // namespace porcini
