#pragma once

#include "primitives/routine.h"

// Attention as one routine, which never stores the scores. MindSpore has no such operator, so it is
// recognised in the graph.

namespace porcini::cuda {

/// `softmax(scale * queries keys^T + bias) values`, or its gradient. Queries, keys and values are
/// (batch, heads, length, width), with the heads inside the length in memory.
struct Attention final : Routine {
  /// The inputs and then the results are those of these that it has, in this order. The logarithms
  /// are of each row's sum of powers. They and the scale are float32.
  enum Role {
    queries,
    keys,
    values,
    scale,
    bias,
    output,
    logarithms,
    d_output,
    d_queries,
    d_keys,
    d_values
  };

  bool has_bias;
  bool is_gradient;

  Attention(bool has_bias, bool is_gradient) : has_bias(has_bias), is_gradient(is_gradient) {}
  std::string describe() const override { return is_gradient ? "attention_gradient" : "attention"; }
  Types infer(const Values& inputs) const override;
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
  Dims result_order(int64_t rank) const override;
  int64_t operations(const Types& inputs) const override;

  Role role_of(size_t place) const {
    return static_cast<Role>(has_bias || place < bias ? place : place + 1);
  }
};

/// As `Capabilities::specialize`: gives a matrix product of attention, or of its gradient, by an
/// `Attention`. The products of one layer then share theirs, as equal routines do.
std::optional<Value> fuse_attention(const Node& node, const Values& inputs, bool is_last_steady);

}  // namespace porcini::cuda
