#pragma once

#include "primitives/pointwise.h"
#include "primitives/views.h"

// Primitives that move elements to new places.

namespace porcini {

/// At each index, the int64 sum of `index[d] * steps[d]`. It takes no memory.
struct Iota final : Primitive {
  Shape shape;
  Dims steps;

  Iota(Shape shape, Dims steps) : shape(std::move(shape)), steps(std::move(steps)) {}
  std::string describe() const override;
  Types infer(const Values& /*inputs*/) const override { return {{DType::i64, shape}}; }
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

/// Each element's int64 position in row-major order.
Value positions(Graph& graph, const Shape& shape);
inline Value iota(Graph& graph, int64_t count) { return positions(graph, {count}); }
Value copy(Value x);
Value concatenate(const Values& parts, int64_t axis);
Value stack(const Values& parts, int64_t axis);
/// `update` is broadcast to the window.
Value update_slice(Value x, const Window& window, Value update);
/// `x` with that many entries of `fill` before and after it along each axis. A negative count cuts
/// entries off instead.
Value pad(Value x, const Dims& before, const Dims& after, const Term& fill);
/// For both, `indices` are integers of any dtype and rank.
Value gather(Value x, int64_t axis, Value indices);
/// `updates` is broadcast to the shape that `gather` would give.
Value scatter(Value x, int64_t axis, Value indices, Value updates, bool adds = false);

}  // namespace porcini
