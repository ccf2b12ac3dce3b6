#include "primitives/statistics.h"

#include <algorithm>

#include "core/text.h"
#include "primitives/collectives.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"
#include "primitives/views.h"

namespace porcini {
namespace {

int64_t count_along(Value x, const Dims& axes) { return element_count(pick(x.shape(), axes)); }

/// Two passes, since the mean of the squares would lose the variance of values far from zero.
Values moments_among(const Ranks& peers, Value x, const Dims& axes) {
  const auto mean_of = [&](Value terms) {
    return all_reduce(Op::add, reduce(Op::add, terms, axes), peers) /
           (count_along(x, axes) * std::ssize(peers));
  };
  const Value mean = mean_of(x);
  const Value deviation = x - mean;
  return {mean, mean_of(deviation * deviation)};
}

/// The logarithm subtracts the maximum twice, rather than keep the differences in memory.
Value softmax_among(const Ranks& peers, const Softmax& which, Value x) {
  if (x.size() == 0) return x;
  const Value most = all_reduce(Op::maximum, reduce(Op::maximum, x, which.axes), peers);
  const Value powers = pointwise(Op::exp, {x - most});
  const Value total = all_reduce(Op::add, reduce(Op::add, powers, which.axes), peers);
  return which.is_log ? (x - most) - pointwise(Op::log, {total}) : powers * (1 / total);
}

}  // namespace

std::string Moments::describe() const { return text("moments", axes); }

Types Moments::infer(const Values& inputs) const {
  const TensorType type = Reduce(Op::add, axes).infer(inputs)[0];
  return {type, type};
}

FactorRule Moments::factors(const Node& node) const { return reduction_factors(node, axes); }

Gradient Moments::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  const Value x = node.inputs[0];
  const int64_t count = count_along(x, axes);
  return (x - flow.y[0]) * (flow.dy[1] * 2 / count) + flow.dy[0] / count;
}

Values Moments::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                         const Share& share) const {
  return moments_among(share.peers, tiles[0], axes);
}

// A large input is read once, in groups along its last axes. A group is summed around its first
// element, so that the difference of squares loses at most as many bits as its size has.
Values Moments::define(const Values& inputs) const {
  constexpr int64_t least_size = 1 << 19;
  constexpr int64_t least_group = 32;
  constexpr int64_t largest_group = 1024;
  const Value x = inputs[0];
  Dims outer = axes;
  Dims inner;
  Window firsts = Window::whole(x.shape());
  for (; !outer.empty() && count_along(x, inner) < least_group; outer.pop_back()) {
    inner.insert(inner.begin(), outer.back());
    firsts.shape[outer.back()] = 1;
  }
  const int64_t size = count_along(x, inner);
  if (x.size() < least_size || outer.empty() || size > largest_group)
    return moments_among({0}, x, axes);
  const Value first = slice(x, firsts);
  const Value deviation = x - first;
  const Value offset = reduce(Op::add, deviation, inner) / size;
  const Value within = reduce(Op::add, deviation * deviation, inner) / size - offset * offset;
  const Values between = moments_among({0}, first + offset, outer);
  return {between[0],
          between[1] + reduce(Op::add, maximum(within, 0), outer) / count_along(x, outer)};
}

std::string Softmax::describe() const { return text(is_log ? "log_softmax" : "softmax", axes); }

FactorRule Softmax::factors(const Node& node) const {
  FactorRule rule = FactorRule::aligned(2, node.result().rank());
  for (const int64_t axis : axes) rule.factors[axis].reduced = true;
  return rule;
}

Gradient Softmax::gradient(const Node& /*node*/, size_t /*input*/, const Flow& flow) const {
  return softmax_gradient(*this, flow.y[0], flow.dy[0]);
}

Values Softmax::on_tiles(Graph& graph, const Node& node, const Values& tiles,
                         const Share& share) const {
  if (share.peers.size() == 1) return Primitive::on_tiles(graph, node, tiles, share);
  return {cast(softmax_among(share.peers, *this, widen(tiles[0])), tiles[0].dtype())};
}

Values Softmax::define(const Values& inputs) const {
  return {softmax_among({0}, *this, inputs[0])};
}

Spread moments(Value x, const Dims& axes) {
  const Node& node = x.graph().add<Moments>({widen(x)}, axes);
  return {node.result(0), node.result(1)};
}

Value unbiased(Value variance, int64_t samples) {
  return samples > 1 ? variance * (static_cast<double>(samples) / static_cast<double>(samples - 1))
                     : variance;
}

Value softmax(Value x, const Dims& axes) {
  return x.graph().add<Softmax>({x}, axes, false).result();
}

Value log_softmax(Value x, const Dims& axes) {
  return x.graph().add<Softmax>({x}, axes, true).result();
}

Value softmax_gradient(const Softmax& which, Value y, Value dy) {
  const Value total = reduce(Op::add, which.is_log ? widen(dy) : widen(dy) * widen(y), which.axes);
  return cast(which.is_log ? widen(dy) - pointwise(Op::exp, {widen(y)}) * total
                           : widen(y) * (widen(dy) - total),
              y.dtype());
}

}  // namespace porcini
