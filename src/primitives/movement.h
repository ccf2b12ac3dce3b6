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

/// (x, int64 indices): the entries along `axis` that the indices name, or zeros for one that is out
/// of range. `indices` has any number of axes in place of `axis`, and so has the result. On each
/// other axis it has the extent of `x`, or 1.
struct Gather final : Primitive {
  int64_t axis;

  explicit Gather(int64_t axis) : axis(axis) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
};

/// (x, int64 indices, updates): `x` with the updates where a `Gather` would have found them. All
/// three have one rank. An index out of range is skipped; of equal ones, the last wins.
struct Scatter final : Primitive {
  int64_t axis;
  /// With add, multiply, maximum or minimum, it instead folds the updates into `x`, in order. The
  /// dtype is then no half.
  std::optional<Op> fold;

  Scatter(int64_t axis, std::optional<Op> fold) : axis(axis), fold(fold) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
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

// Here `indices` are integers of any dtype. `updates` is broadcast to the shape that reading at the
// same indices gives. Half precision is folded in float32, and rounded once.

/// The axes of `indices` replace `axis`.
Value gather(Value x, int64_t axis, Value indices);
Value scatter(Value x, int64_t axis, Value indices, Value updates, std::optional<Op> fold = {});
/// As NumPy's `take_along_axis`: `indices` has the rank of `x`, and they broadcast on other axes.
Value take_along(Value x, int64_t axis, Value indices);
/// On the other axes, `indices` has the extent of `x`, or 1.
Value put_along(Value x, int64_t axis, Value indices, Value updates, std::optional<Op> fold = {});
/// Each element's place along `axis` of `shape`, as int64. The other axes have extent 1.
Value coordinates(Graph& graph, const Shape& shape, int64_t axis);

}  // namespace porcini
