#pragma once

#include "primitives/views.h"

// Primitives that move elements to new places.

namespace porcini {

/// 0, 1, ..., `count` - 1, as int64.
struct Iota final : Primitive {
  int64_t count;

  explicit Iota(int64_t count) : count(count) {}
  std::string describe() const override { return "iota"; }
  Types infer(const Values& /*inputs*/) const override { return {{DType::i64, {count}}}; }
  FactorRule factors(const Node& /*node*/) const override { return {}; }
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

/// The same elements in row-major memory of their own.
struct Copy final : Primitive {
  std::string describe() const override { return "copy"; }
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

struct Concatenate final : Primitive {
  int64_t axis;

  explicit Concatenate(int64_t axis) : axis(axis) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// (x, update): `x` with `update` in place of its window.
struct UpdateSlice final : Primitive {
  Window window;

  explicit UpdateSlice(Window window) : window(std::move(window)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

/// (x, int64 indices): the axes of `indices` replace `axis`. An index out of range gives zeros.
struct Gather final : Primitive {
  int64_t axis;

  explicit Gather(int64_t axis) : axis(axis) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// (x, int64 indices of rank 1, updates): `x` with entry `indices[i]` along `axis` set to entry
/// `i` of `updates`. An index out of range is skipped; of equal ones, the last wins.
struct Scatter final : Primitive {
  int64_t axis;
  /// It adds the updates, in order, instead. The dtype is then no half.
  bool adds;

  Scatter(int64_t axis, bool adds) : axis(axis), adds(adds) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

Value iota(Graph& graph, int64_t count);
Value copy(Value x);
Value concatenate(const Values& parts, int64_t axis);
Value stack(const Values& parts, int64_t axis);
/// `update` is broadcast to the window.
Value update_slice(Value x, const Window& window, Value update);
/// For both, `indices` are integers of any dtype and rank.
Value gather(Value x, int64_t axis, Value indices);
/// `updates` is broadcast to the shape that `gather` would give.
Value scatter(Value x, int64_t axis, Value indices, Value updates, bool adds = false);

}  // namespace porcini
