#pragma once

#include "core/scalar.h"
#include "ir/graph.h"

// Primitives that show the same elements another way, and so compute nothing.

namespace porcini {

/// Where the elements of a tensor lie, from some base address.
struct Addressing {
  int64_t offset;
  Dims strides;
};

struct View : Primitive {
  /// Where the result lies if the input lies at `input`. Nothing, if that takes a copy.
  virtual std::optional<Addressing> locate(const Shape& shape, const Addressing& input) const = 0;
};

inline const View* as_view(const Node& node) {
  return dynamic_cast<const View*>(node.primitive.get());
}

struct Reshape final : View {
  Shape to;

  explicit Reshape(Shape to) : to(std::move(to)) {}
  std::string describe() const override { return "reshape"; }
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
  std::optional<Addressing> locate(const Shape& shape, const Addressing& input) const override;
};

struct Transpose final : View {
  /// The input's axis for each of the result's.
  Dims order;

  explicit Transpose(Dims order) : order(std::move(order)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  std::optional<Addressing> locate(const Shape& shape, const Addressing& input) const override;
};

struct Broadcast final : View {
  Shape to;

  explicit Broadcast(Shape to) : to(std::move(to)) {}
  std::string describe() const override { return "broadcast"; }
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
  std::optional<Addressing> locate(const Shape& shape, const Addressing& input) const override;
};

/// Evenly spaced elements along each axis, all in range. A step may be negative.
struct Window {
  Dims start;
  Shape shape;
  Dims step;

  static Window whole(const Shape& shape);
  static Window of(const Tile& tile);
  /// All of `shape`, but `count` entries from `start` along `axis`.
  static Window along(const Shape& shape, int64_t axis, int64_t start, int64_t count);

  Addressing locate(const Addressing& whole) const;
  /// The rule for `values` values that this window ties together, in a tensor of shape `whole`.
  FactorRule factors(int values, const Shape& whole) const;

  bool operator==(const Window&) const = default;
};

struct Slice final : View {
  Window window;

  explicit Slice(Window window) : window(std::move(window)) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
  Values on_tiles(Graph& graph, const Node& node, const Values& tiles,
                  const Share& share) const override;
  std::optional<Addressing> locate(const Shape& shape, const Addressing& input) const override;
};

/// The same value, through which no gradient flows.
struct StopGradient final : Primitive {
  std::string describe() const override { return "stop_gradient"; }
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& /*node*/, size_t /*input*/, const Flow& /*flow*/) const override {
    return std::nullopt;
  }
};

/// The same value, but what is computed from it is not shared with equal work on its input. So
/// recomputation keeps the memory that it is meant to save.
struct Barrier final : Primitive {
  std::string describe() const override { return "barrier"; }
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& node) const override {
    return FactorRule::aligned(2, node.result().rank());
  }
  Gradient gradient(const Node& /*node*/, size_t /*input*/, const Flow& flow) const override {
    return flow.dy[0];
  }
};

/// Where a value enters an operator call. It changes nothing, but its two sides may be cut
/// differently.
struct Enter final : Primitive {
  /// The operator's name for that input.
  std::string operand;

  explicit Enter(std::string operand) : operand(std::move(operand)) {}
  std::string describe() const override { return "enter[" + operand + "]"; }
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  FactorRule factors(const Node& /*node*/) const override { return {}; }
};

// Here and in the other families, axes are in range and not negative: operators see to that.

Value reshape(Value x, const Shape& shape);
Value expand_dims(Value x, int64_t axis);
/// Drops `axes`, each of extent 1.
Value squeeze(Value x, const Dims& axes);
Value transpose(Value x, const Dims& order);
Value broadcast_to(Value x, const Shape& shape);
Value full(Graph& graph, const TensorType& type, Scalar value);
inline Value zeros_like(Value x) { return full(x.graph(), x.type(), 0); }
Value stop_gradient(Value x);
Value slice(Value x, const Window& window);
/// The entries along `axis`, each without that axis.
Values unstack(Value x, int64_t axis);

}  // namespace porcini
