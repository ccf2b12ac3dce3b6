#pragma once

#include "primitives/routine.h"

// Losses that sum the probabilities of every alignment of a sequence of labels with one of frames.
// The first input holds float32 or float64 log-probabilities, and the others are int64. The first
// result is each sequence's negative log-likelihood, and the second is its gradient, which has no
// gradient in turn. A label or a length that is out of range raises when the routine runs.

namespace porcini {

/// `slope`, which is part of such a loss's gradient at `x`. To differentiate it by `x` raises.
Value last_derivative(Value slope, Value x);

/// (log-probabilities (T, N, C), each label's sequence (K), labels (K), frame counts (N)):
/// connectionist temporal classification (Graves and others, 2006). A label that is the blank, or
/// of a negative sequence, is padding. The third result is the forward variables.
struct Ctc final : Routine {
  struct Options {
    int64_t blank;
    /// A run of equal labels counts as one.
    bool collapses_labels = false;
    /// Frames in a row may emit the same label.
    bool merges_frames = true;
    /// With more labels than frames there is no alignment, and so the loss would be infinite.
    enum class TooLong { infinite, zero, raises } too_long = TooLong::infinite;
    /// How many of the forward variables of each frame to give: (N, T, states).
    int64_t states = 0;
  } options;

  explicit Ctc(Options options) : options(options) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// (log-probabilities (N, T, U, 2) of the blank and of the next label, frame counts (N), label
/// counts (N)): the RNN transducer (Graves, 2012).
struct Transducer final : Routine {
  std::string describe() const override { return "transducer"; }
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override { return batch_factors(node, 1); }
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

}  // namespace porcini
