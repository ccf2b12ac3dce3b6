#include "primitives/views.h"

#include <algorithm>

#include "core/error.h"
#include "core/strides.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"

namespace porcini {

Types Reshape::infer(const Values& inputs) const {
  const TensorType result{inputs[0].dtype(), to};
  check_size(result);
  if (element_count(to) != inputs[0].size()) {
    fail(ErrorKind::value, "the shape ", to, " holds ", element_count(to), " elements; expected ",
         inputs[0].size(), ", as in the input's shape ", inputs[0].shape(), '.');
  }
  return {result};
}

// Only the outermost axis of a run can be cut into pieces that are blocks on both sides.
FactorRule Reshape::factors(const Node& node) const {
  static constexpr std::string_view obstacle = "its pieces would not be blocks once reshaped";
  const Value x = node.inputs[0];
  FactorRule rule;
  const auto forbid = [&](int value, const Dims& axes, size_t from) {
    for (size_t i = from; i < axes.size(); ++i) {
      rule.factors.push_back({.dimensions = {{value, axes[i]}}, .obstacle = obstacle});
    }
  };
  if (x.size() == 0) {
    forbid(0, first_axes(x.rank()), 0);
    return rule;
  }
  for (const AxisGroup& group : reshape_groups(x.shape(), to)) {
    rule.factors.push_back({{{0, group.from[0]}, {1, group.to[0]}}});
    forbid(0, group.from, 1);
    forbid(1, group.to, 1);
  }
  return rule;
}

Gradient Reshape::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  return reshape(flow.dy[0], node.inputs[0].shape());
}

Values Reshape::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                         const Share& share) const {
  return {reshape(tiles[0], share.result.shape)};
}

std::optional<Addressing> Reshape::locate(const Shape& shape, const Addressing& input) const {
  std::optional<Dims> strides = reshaped_strides(shape, input.strides, to);
  if (!strides) return std::nullopt;
  return Addressing{input.offset, *std::move(strides)};
}

std::string Transpose::describe() const { return text("transpose", order); }

Types Transpose::infer(const Values& inputs) const {
  return {{inputs[0].dtype(), pick(inputs[0].shape(), order)}};
}

FactorRule Transpose::factors(const Node& /*node*/) const {
  FactorRule rule;
  for (int64_t axis = 0; axis < rank_of(order); ++axis) {
    rule.factors.push_back({{{0, order[axis]}, {1, axis}}});
  }
  return rule;
}

Gradient Transpose::gradient(const Node& /*node*/, size_t /*input*/, const Flow& flow) const {
  return transpose(flow.dy[0], inverse(order));
}

std::optional<Addressing> Transpose::locate(const Shape& /*shape*/, const Addressing& input) const {
  return Addressing{input.offset, pick(input.strides, order)};
}

Types Broadcast::infer(const Values& inputs) const {
  if (broadcast_shapes(inputs[0].shape(), to) != to) {
    fail(ErrorKind::value, "the value has shape ", inputs[0].shape(),
         "; expected one that broadcasts to ", to, '.');
  }
  return {{inputs[0].dtype(), to}};
}

FactorRule Broadcast::factors(const Node& node) const { return broadcast_factors(node); }

Gradient Broadcast::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  return sum_to(flow.dy[0], node.inputs[0].shape());
}

Values Broadcast::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                           const Share& share) const {
  return {broadcast_to(tiles[0], share.result.shape)};
}

std::optional<Addressing> Broadcast::locate(const Shape& shape, const Addressing& input) const {
  return Addressing{input.offset, broadcast_strides(shape, input.strides, rank_of(to))};
}

Window Window::whole(const Shape& shape) { return of({Dims(shape.size(), 0), shape}); }

Window Window::of(const Tile& tile) { return {tile.start, tile.shape, Dims(tile.shape.size(), 1)}; }

Window Window::along(const Shape& shape, int64_t axis, int64_t start, int64_t count) {
  Window window = whole(shape);
  window.start[axis] = start;
  window.shape[axis] = count;
  return window;
}

Addressing Window::locate(const Addressing& whole) const {
  Addressing part = whole;
  if (element_count(shape) == 0) return part;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    part.offset += start[axis] * whole.strides[axis];
    if (shape[axis] > 1) part.strides[axis] *= step[axis];
  }
  return part;
}

FactorRule Window::factors(int values, const Shape& whole) const {
  FactorRule rule = FactorRule::aligned(values, rank_of(whole));
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    if (shape[axis] != whole[axis] || step[axis] != 1) {
      rule.factors[axis].obstacle =
          "the operator picks entries along it by position, so one rank must hold them all";
    }
  }
  return rule;
}

std::string Slice::describe() const {
  return text("slice[start ", window.start, ", step ", window.step, ']');
}

Types Slice::infer(const Values& inputs) const { return {{inputs[0].dtype(), window.shape}}; }

FactorRule Slice::factors(const Node& node) const {
  return window.factors(2, node.inputs[0].shape());
}

Gradient Slice::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  // A window with all the elements reverses some axes, which undoes itself.
  if (window.shape == node.inputs[0].shape()) return slice(flow.dy[0], window);
  return update_slice(zeros_like(node.inputs[0]), window, flow.dy[0]);
}

Values Slice::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                       const Share& share) const {
  return {slice(tiles[0], {window.start, share.result.shape, window.step})};
}

std::optional<Addressing> Slice::locate(const Shape& /*shape*/, const Addressing& input) const {
  return window.locate(input);
}

FactorRule StopGradient::factors(const Node& node) const {
  return FactorRule::aligned(2, node.result().rank());
}

Value reshape(Value x, const Shape& shape) {
  return shape == x.shape() ? x : x.graph().add<Reshape>({x}, shape).result();
}

Value expand_dims(Value x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

Value squeeze(Value x, const Dims& axes) {
  Dims kept = first_axes(x.rank());
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  return reshape(x, pick(x.shape(), kept));
}

Value transpose(Value x, const Dims& order) {
  return std::ranges::is_sorted(order) ? x : x.graph().add<Transpose>({x}, order).result();
}

Value broadcast_to(Value x, const Shape& shape) {
  return shape == x.shape() ? x : x.graph().add<Broadcast>({x}, shape).result();
}

Value full(Graph& graph, const TensorType& type, Scalar value) {
  return broadcast_to(number(graph, value, type.dtype), type.shape);
}

Value stop_gradient(Value x) { return x.graph().add<StopGradient>({x}).result(); }

Value slice(Value x, const Window& window) {
  return window == Window::whole(x.shape()) ? x : x.graph().add<Slice>({x}, window).result();
}

Values unstack(Value x, int64_t axis) {
  Values entries;
  for (int64_t i = 0; i < x.shape()[axis]; ++i) {
    entries.push_back(squeeze(slice(x, Window::along(x.shape(), axis, i, 1)), {axis}));
  }
  return entries;
}

}  // namespace porcini
