#include "primitives/pooling.h"

#include <limits>

#include "core/error.h"
#include "primitives/movement.h"

namespace porcini {
namespace {

constexpr int32_t last_point = std::numeric_limits<int32_t>::max();

Scalar lowest(DType dtype) {
  if (dtypes::floats.has(dtype)) return -std::numeric_limits<double>::infinity();
  if (!dtypes::signed_integers.has(dtype)) return 0;
  return std::numeric_limits<int64_t>::min() >> (64 - 8 * size_of(dtype));
}

/// Where `points` lie among all the elements of their images, or -1.
Value among_all(Value points, const Shape& area) {
  const int64_t count = element_count(area);
  Shape channels(points.shape().begin(), points.shape().begin() + 2);
  channels.resize(points.rank(), 1);
  const Value own = cast(points, DType::i64);
  return select(less(-1, own) & less(own, count), positions(points.graph(), channels) * count + own,
                -1);
}

}  // namespace

std::string MaxPool::describe() const { return text("max_pool[", sliding, ']'); }

Types MaxPool::infer(const Values& inputs) const {
  const Shape shape = sliding.places(inputs[0].shape());
  return {{inputs[0].dtype(), shape}, {DType::i32, shape}};
}

FactorRule MaxPool::factors(const Node& node) const {
  FactorRule rule = FactorRule::aligned(3, node.result().rank());
  for (size_t axis = 2; axis < rule.factors.size(); ++axis) rule.factors[axis].windowed = true;
  return rule;
}

Values MaxPool::on_tiles(Graph& graph, const Node& node, const Values& tiles,
                         const Share& share) const {
  const Shape area = area_of(node.inputs[0].shape());
  if (area_of(tiles[0].shape()) == area) return Primitive::on_tiles(graph, node, tiles, share);
  const Halo halo = with_halo(node, share, sliding, 1);
  const Best best = max_pool(halo.entries, halo.sliding);
  const Tile block{area_of(halo.block.start), area_of(halo.entries.shape())};
  const Value points = cast(slice(positions(graph, area), Window::of(block)), DType::i32);
  return {best.value, gather(reshape(points, {points.size()}), 0, best.index)};
}

Gradient MaxPool::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  return unpool(flow.dy[0], flow.y[1], area_of(node.inputs[0].shape()), sliding);
}

std::optional<Dims> MaxPool::input_order(size_t /*input*/, const Shape& shape,
                                         const Dims& strides) const {
  return unless_packed(channels_last(rank_of(shape)), shape, strides);
}

Values MaxPool::define(const Values& inputs) const {
  const Value x = inputs[0];
  const Value entries = windows(x, sliding, lowest(x.dtype()));
  const Value points =
      windows(cast(positions(x.graph(), area_of(x.shape())), DType::i32), sliding, last_point);
  Dims within = first_axes(entries.rank());
  within.erase(within.begin(), within.begin() + x.rank());
  const Value best = reduce(Op::maximum, entries, within);
  const Value claims = select(equal(entries, best) | is_nan(entries), points, last_point);
  return {squeeze(best, within), squeeze(reduce(Op::minimum, claims, within), within)};
}

Types Unpool::infer(const Values& inputs) const {
  Shape shape(inputs[0].shape().begin(), inputs[0].shape().begin() + 2);
  shape.insert(shape.end(), area.begin(), area.end());
  return {{inputs[0].dtype(), shape}};
}

Gradient Unpool::gradient(const Node& node, size_t input, const Flow& flow) const {
  if (input == 1) return std::nullopt;
  return gather(reshape(flow.dy[0], {flow.dy[0].size()}), 0, among_all(node.inputs[1], area));
}

std::optional<Dims> Unpool::input_order(size_t /*input*/, const Shape& shape,
                                        const Dims& strides) const {
  return unless_packed(channels_last(rank_of(shape)), shape, strides);
}

Values Unpool::define(const Values& inputs) const {
  const auto [dtype, shape] = infer(inputs)[0];
  const Value zeros = full(inputs[0].graph(), {dtype, {element_count(shape)}}, 0);
  return {reshape(scatter(zeros, 0, among_all(inputs[1], area), inputs[0], Op::add), shape)};
}

Best max_pool(Value x, const Sliding& sliding) {
  const Shape area = area_of(x.shape());
  const Shape places = sliding.places(area);
  for (size_t axis = 0; axis < area.size(); ++axis) {
    const int64_t last_start = (places[axis] - 1) * sliding.stride[axis] - sliding.before[axis];
    if (area[axis] == 0 || sliding.before[axis] >= sliding.size[axis] || last_start >= area[axis]) {
      fail(ErrorKind::value, "the padding is ", sliding.before, " and ", sliding.after, " around ",
           area, "; expected every window of ", sliding.size, " to meet the input.");
    }
  }
  if (element_count(area) > last_point) {
    fail(ErrorKind::value, "the input's extents are ", area, "; expected under 2^31 points.");
  }
  const Node& node = x.graph().add<MaxPool>({x}, sliding);
  return {node.result(0), node.result(1)};
}

Value unpool(Value values, Value points, const Shape& area, std::optional<Sliding> windows) {
  return values.graph().add<Unpool>({values, points}, area, std::move(windows)).result();
}

}  // namespace porcini
