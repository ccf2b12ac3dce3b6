#pragma once

#include <functional>

#include "primitives/routine.h"

// The one primitive that holds a graph. Its gradient is a transform of that, so it stands here.

namespace porcini {

/// What one turn of a loop gives; or the whole loop, whose outputs are stacked along a new axis 0.
struct Turn {
  Values carries;
  Values outputs = {};
};

/// (carries, sequences, constants): runs `body` for each entry along axis 0 of the sequences, of
/// which there is one at least. No carry or output is of bools.
///
/// The body takes the carries, those entries and the constants. It gives the next carries, its
/// outputs, and last the carries as it got them, which only the gradient reads.
struct Loop final : Routine {
  std::shared_ptr<const Graph> body;
  int carries;
  int sequences;
  /// It starts at the last entry. The outputs stay in the order of the sequences.
  bool is_reversed;

  Loop(std::shared_ptr<const Graph> body, int carries, int sequences, bool is_reversed)
      : body(std::move(body)), carries(carries), sequences(sequences), is_reversed(is_reversed) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  std::vector<Gradient> gradients(const Node& node, const std::vector<bool>& wanted,
                                  const Flow& flow) const override;
  bool skips_result(int index) const override { return index >= carries; }
};

using LoopBody =
    std::function<Turn(const Values& carries, const Values& entries, const Values& constants)>;

Turn loop(const Values& carries, const Values& sequences, const Values& constants, bool is_reversed,
          const LoopBody& body);

}  // namespace porcini
