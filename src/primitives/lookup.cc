// Gather and Scatter, of primitives/movement.h.

#include "core/error.h"
#include "primitives/collectives.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"

namespace porcini {
namespace {

/// The extents that a gather's `indices` have in place of `axis` of its `table`.
Shape listed_extents(Value table, int64_t axis, Value indices) {
  return {indices.shape().begin() + axis, indices.shape().end() - (table.rank() - 1 - axis)};
}

/// `indices` as int64, with extent 1 on the axes of `table` before and after `axis`.
Value among_axes_of(Value table, int64_t axis, Value indices) {
  return reshape(cast(indices, DType::i64), splice(Shape(table.rank(), 1), axis, indices.shape()));
}

/// Merges the axes that stand in place of `axis` of `table`.
Value as_list(Value table, int64_t axis, Value x) {
  const Shape listed = listed_extents(table, axis, x);
  Shape shape = x.shape();
  const auto rest = shape.erase(shape.begin() + axis, shape.begin() + axis + rank_of(listed));
  shape.insert(rest, element_count(listed));
  return reshape(x, shape);
}

/// The indices into a rank's part of the table. Those for other parts are out of its range.
Value own_indices(const Node& node, int64_t axis, const Values& tiles, const Share& share) {
  const bool is_whole = tiles[0].shape()[axis] == node.inputs[0].shape()[axis];
  return is_whole ? tiles[1] : tiles[1] - share.inputs[0].start[axis];
}

/// A scatter's inputs, and its own ways to write and read at its indices.
struct Scattering {
  Value x, indices, updates;
  int64_t axis;

  Value put(Value into, Value values, std::optional<Op> fold = {}) const {
    return put_along(into, axis, indices, values, fold);
  }
  Value take(Value from) const { return take_along(from, axis, indices); }

  /// Of equal indices, only the last reached the result.
  Value winners_gradient(Value dy) const {
    const Value steps = coordinates(x.graph(), indices.shape(), axis);
    const Shape targets = splice(indices.shape(), axis, {x.shape()[axis]});
    const Value last = put(full(x.graph(), {DType::i64, targets}, -1), steps);
    return take_along(dy, axis, select(equal(take(last), steps), indices, -1));
  }

  /// Dividing the product by each update would fail at a zero.
  Value product_of_the_others() const {
    const Value is_zero = equal(updates, 0);
    const Value zeros = cast(is_zero, DType::i64);
    const Value counts = put(full(x.graph(), {DType::i64, x.shape()}, 0), zeros, Op::add);
    const Value factors = select(is_zero, 1, updates);
    return select(equal(take(counts), zeros), take(put(x, factors, Op::multiply)) / factors, 0);
  }

  /// Equal bests share it.
  Value extreme_gradient(bool of_updates, Value y, Value dy) const {
    const Value x_is_best = cast(equal(x, y) | is_nan(x), x.dtype());
    const Value is_best = cast(equal(updates, take(y)) | is_nan(updates), x.dtype());
    const Value share = dy / put(x_is_best, is_best, Op::add);
    return of_updates ? is_best * take(share) : x_is_best * share;
  }
};

}  // namespace

std::string Gather::describe() const { return text("gather[axis ", axis, ']'); }

Types Gather::infer(const Values& inputs) const {
  const Value x = inputs[0];
  return {{x.dtype(), splice(x.shape(), axis, listed_extents(x, axis, inputs[1]))}};
}

FactorRule Gather::factors(const Node& node) const {
  const Value y = node.result();
  const int64_t added = y.rank() - node.inputs[0].rank();
  FactorRule rule{{{.dimensions = {{0, axis}}, .reduced = true, .summed = true}}};
  for (int64_t i = 0; i < y.rank(); ++i) {
    auto& dimensions = rule.factors.emplace_back().dimensions;
    dimensions.push_back({2, i});
    if (i < axis || i > axis + added) dimensions.push_back({0, i < axis ? i : i - added});
    if (node.inputs[1].shape()[i] == y.shape()[i]) dimensions.push_back({1, i});
  }
  return rule;
}

Gradient Gather::gradient(const Node& node, size_t input, const Flow& flow) const {
  if (input == 1) return std::nullopt;
  const Value table = node.inputs[0];
  return put_along(zeros_like(table), axis, as_list(table, axis, node.inputs[1]),
                   as_list(table, axis, flow.dy[0]), Op::add);
}

Values Gather::on_tiles(Graph& graph, const Node& node, const Values& tiles,
                        const Share& share) const {
  return graph.add(node.primitive, {tiles[0], own_indices(node, axis, tiles, share)}).results();
}

std::string Scatter::describe() const {
  return text("scatter[", fold ? text(info(*fold).name, ", ") : "", "axis ", axis, ']');
}

FactorRule Scatter::factors(const Node& node) const {
  FactorRule rule;
  for (int64_t i = 0; i < node.result().rank(); ++i) {
    auto& dimensions = rule.factors.emplace_back().dimensions;
    dimensions = {{0, i}, {2, i}, {3, i}};
    if (node.inputs[1].shape()[i] == node.inputs[2].shape()[i]) dimensions.push_back({1, i});
  }
  rule.factors[axis].dimensions = {{0, axis}, {3, axis}};
  rule.factors.push_back({.dimensions = {{2, axis}, {1, axis}},
                          .reduced = fold.has_value(),
                          .summed = fold == Op::add,
                          .obstacle = fold ? "" : "of equal indices along it, the last must win"});
  return rule;
}

// Of the ranks that share out the updates, only the first counts the table in a sum or a product.
Values Scatter::on_tiles(Graph& graph, const Node& node, const Values& tiles,
                         const Share& share) const {
  Value x = tiles[0];
  if (tiles[2].shape()[axis] != node.inputs[2].shape()[axis] &&
      (fold == Op::add || fold == Op::multiply)) {
    const Value is_first = number(graph, share.inputs[2].start[axis] == 0, DType::boolean);
    x = select(is_first, x, fold == Op::add ? 0 : 1);
  }
  const Values own{x, own_indices(node, axis, tiles, share), tiles[2]};
  return {all_reduce(fold.value_or(Op::add), graph.add(node.primitive, own).result(), share.peers)};
}

Gradient Scatter::gradient(const Node& node, size_t input, const Flow& flow) const {
  if (input == 1) return std::nullopt;
  const Scattering at{node.inputs[0], node.inputs[1], node.inputs[2], axis};
  const bool of_updates = input == 2;
  const Value dy = flow.dy[0];
  if (!fold) return of_updates ? at.winners_gradient(dy) : at.put(dy, zeros_like(at.updates));
  if (fold == Op::add) return of_updates ? at.take(dy) : dy;
  if (fold != Op::multiply) return at.extreme_gradient(of_updates, flow.y[0], dy);
  return of_updates ? at.take(dy) * at.product_of_the_others() : at.put(dy, at.updates, fold);
}

Value gather(Value x, int64_t axis, Value indices) {
  return x.graph().add<Gather>({x, among_axes_of(x, axis, indices)}, axis).result();
}

Value scatter(Value x, int64_t axis, Value indices, Value updates, std::optional<Op> fold) {
  const Value entries = broadcast_to(updates, splice(x.shape(), axis, indices.shape()));
  return put_along(x, axis, as_list(x, axis, among_axes_of(x, axis, indices)),
                   as_list(x, axis, entries), fold);
}

Value take_along(Value x, int64_t axis, Value indices) {
  Shape shape = x.shape();
  for (int64_t i = 0; i < x.rank(); ++i) {
    if (i != axis && shape[i] == 1) shape[i] = indices.shape()[i];
  }
  return x.graph().add<Gather>({broadcast_to(x, shape), cast(indices, DType::i64)}, axis).result();
}

Value put_along(Value x, int64_t axis, Value indices, Value updates, std::optional<Op> fold) {
  if (fold && !info(*fold).operands.has(x.dtype())) {
    fail(ErrorKind::type, "the input is ", x.dtype(), "; expected ", info(*fold).operands, '.');
  }
  const DType dtype = fold ? widened(x.dtype()) : x.dtype();
  const Shape shape = splice(x.shape(), axis, {indices.shape()[axis]});
  const Values inputs{cast(x, dtype), cast(indices, DType::i64),
                      broadcast_to(cast(updates, dtype), shape)};
  return cast(x.graph().add<Scatter>(inputs, axis, fold).result(), x.dtype());
}

}  // namespace porcini
