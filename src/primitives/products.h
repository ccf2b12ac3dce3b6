#pragma once

#include "primitives/routine.h"
#include "primitives/windows.h"

// Sums of products, which are a library's work.

namespace porcini {

/// (a, b): the products of the matrices (..., M, K) and (..., K, N), whose leading axes are equal.
struct MatMul final : Routine, Definition {
  std::string describe() const override { return "matmul"; }
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
  int64_t operations(const Types& inputs) const override;
  bool runs_on_tiles() const override { return true; }
  Values define(const Values& inputs) const override;
};

/// A convolution ties three tensors together: an image (N, C, ...), a filter (O, C / groups, ...)
/// and an output (N, O, ...). This finds one from the other two, which come in that order. To find
/// the image or the filter is to take its gradient, so the three are each other's gradients.
struct Convolution final : Routine, Definition {
  enum Role { image, filter, output };

  Role finds;
  Shape shape;
  Sliding sliding;
  int64_t groups;

  Convolution(Role finds, Shape shape, Sliding sliding, int64_t groups)
      : finds(finds), shape(std::move(shape)), sliding(std::move(sliding)), groups(groups) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {{inputs[0].dtype(), shape}}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override;
  Dims result_order(int64_t rank) const override;
  int64_t operations(const Types& inputs) const override;
  bool runs_on_tiles() const override { return true; }
  Values define(const Values& inputs) const override;

  Role role_of(size_t input) const { return static_cast<Role>(input < finds ? input : input + 1); }
  /// Its position among the inputs and then the result.
  int place_of(Role role) const { return role == finds ? 2 : role - (role > finds ? 1 : 0); }
};

/// `x` with its last two axes swapped.
Value transpose_matrices(Value x);

/// Both have rank 2 or more, and their leading axes broadcast. Raises unless they can be
/// multiplied.
Value matmul(Value a, Value b);

/// The tensor of that role and shape, from the other two. Raises unless the three fit together.
Value convolve(Convolution::Role finds, const Shape& shape, const Values& others,
               const Sliding& sliding, int64_t groups);
/// The output.
Value convolve(Value image, Value filter, const Sliding& sliding, int64_t groups);

}  // namespace porcini
