#pragma once

#include "primitives/routine.h"

// Compositions that are primitives for their gradients' sake: the derived ones would take more
// passes over memory.

namespace porcini {

/// The mean and the biased variance along `axes`, which stay with extent 1. No half precision.
struct Moments final : Primitive, Definition {
  Dims axes;

  explicit Moments(Dims axes) : axes(std::move(axes)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
  Values define(const Values& inputs) const override;
};

/// `exp(x)` over its sum along `axes`, or the logarithm of that.
struct Softmax final : Routine, Definition {
  Dims axes;
  bool is_log;

  Softmax(Dims axes, bool is_log) : axes(std::move(axes)), is_log(is_log) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  bool runs_on_tiles() const override { return true; }
  Values define(const Values& inputs) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

struct Spread {
  Value mean;
  Value variance;
};
/// In the dtype that the arithmetic of `x` runs in.
Spread moments(Value x, const Dims& axes);
/// A variance of `samples` values, corrected for their own mean. That of one value stays 0.
Value unbiased(Value variance, int64_t samples);

Value softmax(Value x, const Dims& axes);
Value log_softmax(Value x, const Dims& axes);
/// The gradient of the input of either, from its result.
Value softmax_gradient(const Softmax& which, Value y, Value dy);

}  // namespace porcini
