#pragma once

#include "ir/graph.h"
#include "primitives/op.h"

namespace porcini {

/// Folds `axes` with add, multiply, maximum or minimum. They stay, with extent 1.
struct Reduce final : Primitive {
  Op op;
  Dims axes;

  Reduce(Op op, Dims axes) : op(op), axes(std::move(axes)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

/// The maximum or minimum along `axis`, and the int32 index of its first occurrence. A NaN wins.
/// The axis stays, with extent 1.
struct ArgReduce final : Primitive {
  Op op;
  int64_t axis;

  ArgReduce(Op op, int64_t axis) : op(op), axis(axis) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

/// The rule of a node whose results are its one input with `axes` folded.
FactorRule reduction_factors(const Node& node, const Dims& axes, bool summed = false);

/// Half precision is folded in float32, and rounded once.
Value reduce(Op op, Value x, const Dims& axes);

/// Sums over the axes that broadcasting `shape` to that of `x` would add or stretch.
Value sum_to(Value x, const Shape& shape);

struct Best {
  Value value;
  Value index;
};
Best arg_reduce(Op op, Value x, int64_t axis);

}  // namespace porcini
