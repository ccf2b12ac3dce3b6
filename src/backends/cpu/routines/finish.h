#pragma once

#include <limits>
#include <span>
#include <string>

#include "ir/graph.h"
#include "primitives/op.h"

// What a product does to each sum while that is still in a register:
// `clamp(sum * scale + shift + addend, low, high)`. It covers a bias, batch norm in inference, a
// residual connection and a ReLU.

namespace porcini::cpu {

/// For one run. What is null is left out.
struct Finish {
  /// Of each channel, which is the result's innermost axis.
  const float* scale = nullptr;
  const float* shift = nullptr;
  /// It lies as the result does.
  const float* addend = nullptr;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool has_low() const { return low > Finish().low; }
  bool has_high() const { return high < Finish().high; }
};

/// The same, in a graph. Its tensors follow the routine's own inputs.
class FinishPlan {
 public:
  std::string describe() const;
  /// From the addresses of its tensors.
  Finish at(std::span<std::byte* const> inputs) const;

  /// Takes on `op` of `result` and `other`, if it can, and changes the routine's `inputs` to match.
  bool absorb(Op op, Value result, int64_t channel_axis, Value other, Values& inputs);

 private:
  bool absorb_bound(Op op, Value other);

  bool has_scale_ = false;
  bool has_shift_ = false;
  bool has_addend_ = false;
  Finish bounds_;
};

}  // namespace porcini::cpu
