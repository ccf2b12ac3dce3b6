#include "primitives/reductions.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "primitives/collectives.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"

namespace porcini {
namespace {

constexpr int32_t last_index = std::numeric_limits<int32_t>::max();

Shape reduced_shape(Shape shape, const Dims& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

void check_reducible(Op op, Value x, const Dims& axes) {
  if (!info(op).operands.has(x.dtype())) {
    fail(ErrorKind::type, "the input is ", x.dtype(), "; expected ", info(op).operands, '.');
  }
  for (const int64_t axis : axes) {
    if (x.shape()[axis] == 0 && (op == Op::maximum || op == Op::minimum)) {
      fail(ErrorKind::value, "axis ", axis, " of the input's shape ", x.shape(),
           " is empty; expected an element to take the ", info(op).name, " of.");
    }
  }
}

/// Dividing the product by each element would fail at a zero.
Value product_of_the_others(Value x, const Dims& axes) {
  const Value is_zero = equal(x, 0);
  const Value zeros = cast(is_zero, DType::i64);
  const Value other_zeros = reduce(Op::add, zeros, axes) - zeros;
  const Value factors = select(is_zero, 1, x);
  const Value others = reduce(Op::multiply, factors, axes) / factors;
  // One other zero is kept as a factor, so that the second derivative is right there too.
  const Value zero = select(is_zero, x, 0);
  const Value other_zero = reduce(Op::add, zero, axes) - zero;
  return others * select(equal(other_zeros, 0), 1, select(equal(other_zeros, 1), other_zero, 0));
}

/// A factor that is the same along `axes` is taken out of the sum, so the product need not exist.
Value sum_of_product(Value x, const Dims& axes) {
  const auto* operation = x.node->as<Pointwise>();
  if (operation != nullptr && dtypes::wide_floats.has(x.dtype()) && !axes.empty() && x.size() > 0) {
    const Values& inputs = x.node->inputs;
    if (operation->op == Op::negate) return -sum_of_product(inputs[0], axes);
    const auto is_constant = [&](int64_t axis) {
      const int64_t own = axis - x.rank() + inputs[1].rank();
      return own < 0 || inputs[1].shape()[own] == 1;
    };
    if (operation->op == Op::multiply && std::ranges::all_of(axes, is_constant) &&
        inputs[0].shape() == x.shape()) {
      return sum_of_product(inputs[0], axes) * inputs[1];
    }
  }
  return reduce(Op::add, x, axes);
}

}  // namespace

FactorRule reduction_factors(const Node& node, const Dims& axes, bool summed) {
  const int values = 1 + static_cast<int>(node.types.size());
  FactorRule rule = FactorRule::aligned(values, node.result().rank());
  for (const int64_t axis : axes) {
    rule.factors[axis] = {.dimensions = {{0, axis}}, .reduced = true, .summed = summed};
  }
  return rule;
}

std::string Reduce::describe() const { return text("reduce[", info(op).name, ", ", axes, ']'); }

Types Reduce::infer(const Values& inputs) const {
  return {{inputs[0].dtype(), reduced_shape(inputs[0].shape(), axes)}};
}

FactorRule Reduce::factors(const Node& node) const {
  return reduction_factors(node, axes, op == Op::add);
}

Gradient Reduce::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  const Value x = node.inputs[0];
  const Value dy = flow.dy[0];
  if (op == Op::add) return broadcast_to(dy, x.shape());
  if (op == Op::multiply) return dy * product_of_the_others(x, axes);
  const Value is_best = cast(equal(x, flow.y[0]) | is_nan(x), x.dtype());
  return is_best * (dy / reduce(Op::add, is_best, axes));  // Equal bests share it.
}

Values Reduce::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                        const Share& share) const {
  return {all_reduce(op, reduce(op, tiles[0], axes), share.peers)};
}

std::string ArgReduce::describe() const {
  return text("arg_reduce[", info(op).name, ", axis ", axis, ']');
}

Types ArgReduce::infer(const Values& inputs) const {
  const Shape shape = reduced_shape(inputs[0].shape(), {axis});
  return {{inputs[0].dtype(), shape}, {DType::i32, shape}};
}

FactorRule ArgReduce::factors(const Node& node) const { return reduction_factors(node, {axis}); }

Gradient ArgReduce::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  const Value x = node.inputs[0];
  const int64_t extent = x.shape()[axis];
  const Value places = positions(x.graph(), splice(Shape(x.rank(), 1), axis, {extent}));
  return select(equal(cast(places, DType::i32), flow.y[1]), flow.dy[0], 0);
}

// The best value is the best of the ranks'. Of the ranks that hold it, the lowest index wins.
Values ArgReduce::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                           const Share& share) const {
  const Best own = arg_reduce(op, tiles[0], axis);
  if (share.peers.size() == 1) return {own.value, own.index};
  const Value best = all_reduce(op, own.value, share.peers);
  const Value holds_best = equal(own.value, best) | is_nan(own.value);
  const Value claim = select(holds_best, own.index + share.inputs[0].start[axis], last_index);
  return {best, all_reduce(Op::minimum, claim, share.peers)};
}

Value reduce(Op op, Value x, const Dims& axes) {
  check_reducible(op, x, axes);
  if (axes.empty()) return x;
  if (element_count(pick(x.shape(), axes)) == 0) {
    return full(x.graph(), {x.dtype(), reduced_shape(x.shape(), axes)}, op == Op::add ? 0 : 1);
  }
  return cast(x.graph().add<Reduce>({widen(x)}, op, axes).result(), x.dtype());
}

Value sum_to(Value x, const Shape& shape) {
  const int64_t added = x.rank() - rank_of(shape);
  Dims axes = first_axes(x.rank());
  std::erase_if(axes, [&](int64_t axis) {
    return x.shape()[axis] == (axis < added ? 1 : shape[axis - added]);
  });
  return reshape(sum_of_product(x, axes), shape);
}

Best arg_reduce(Op op, Value x, int64_t axis) {
  check_reducible(op, x, {axis});
  if (x.shape()[axis] > last_index) {
    fail(ErrorKind::value, "axis ", axis, " has ", x.shape()[axis], " entries; expected at most ",
         last_index, ", which an int32 index can name.");
  }
  const Node& node = x.graph().add<ArgReduce>({widen(x)}, op, axis);
  return {cast(node.result(0), x.dtype()), node.result(1)};
}

}  // namespace porcini
