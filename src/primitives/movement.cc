#include "primitives/movement.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/strides.h"

namespace porcini {

std::string Iota::describe() const { return text("iota", steps); }

Values Iota::on_tiles(Graph& graph, const Node& /*node*/, const Values& /*tiles*/,
                      const Share& share) const {
  const Tile& tile = share.result;
  const int64_t first =
      std::inner_product(steps.begin(), steps.end(), tile.start.begin(), int64_t{0});
  return {graph.add<Iota>({}, tile.shape, steps).result() + first};
}

FactorRule Copy::factors(const Node& node) const {
  return FactorRule::aligned(2, node.result().rank());
}

Gradient Copy::gradient(const Node& /*node*/, size_t /*input*/, const Flow& flow) const {
  return flow.dy[0];
}

std::string Concatenate::describe() const { return text("concatenate[axis ", axis, ']'); }

Types Concatenate::infer(const Values& inputs) const {
  TensorType result = inputs[0].type();
  int64_t& total = result.shape[axis];
  total = 0;
  for (const Value part : inputs) {
    if (__builtin_add_overflow(total, part.shape()[axis], &total)) {
      fail(ErrorKind::value, "the joined axis overflows; expected under 2^63 entries.");
    }
  }
  return {result};
}

FactorRule Concatenate::factors(const Node& node) const {
  const int values = static_cast<int>(node.inputs.size()) + 1;
  FactorRule rule = FactorRule::aligned(values, node.result().rank());
  rule.factors[axis].obstacle = "the inputs are joined along it";
  return rule;
}

Gradient Concatenate::gradient(const Node& node, size_t input, const Flow& flow) const {
  int64_t start = 0;
  for (size_t i = 0; i < input; ++i) start += node.inputs[i].shape()[axis];
  const Value dy = flow.dy[0];
  return slice(dy, Window::along(dy.shape(), axis, start, node.inputs[input].shape()[axis]));
}

std::string UpdateSlice::describe() const {
  return text("update_slice[start ", window.start, ", step ", window.step, ']');
}

FactorRule UpdateSlice::factors(const Node& node) const {
  return window.factors(3, node.result().shape());
}

Gradient UpdateSlice::gradient(const Node& node, size_t input, const Flow& flow) const {
  const Value dy = flow.dy[0];
  return input == 0 ? update_slice(dy, window, zeros_like(node.inputs[1])) : slice(dy, window);
}

Values UpdateSlice::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                             const Share& /*share*/) const {
  return {update_slice(tiles[0], {window.start, tiles[1].shape(), window.step}, tiles[1])};
}

Value positions(Graph& graph, const Shape& shape) {
  check_size({DType::i64, shape});
  return graph.add<Iota>({}, shape, row_major_strides(shape)).result();
}

Value copy(Value x) { return x.graph().add<Copy>({x}).result(); }

Value concatenate(const Values& parts, int64_t axis) {
  return parts[0].graph().add<Concatenate>(parts, axis).result();
}

Value stack(const Values& parts, int64_t axis) {
  Values entries;
  for (const Value part : parts) entries.push_back(expand_dims(part, axis));
  return concatenate(entries, axis);
}

Value update_slice(Value x, const Window& window, Value update) {
  return x.graph().add<UpdateSlice>({x, broadcast_to(update, window.shape)}, window).result();
}

Value pad(Value x, const Dims& before, const Dims& after, const Term& fill) {
  constexpr int64_t limit = int64_t{1} << 61;
  Shape shape = x.shape();
  Window kept = Window::whole(shape);
  Window inside = kept;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [least, most] = std::minmax(before[axis], after[axis]);
    if (least < -limit || most > limit || shape[axis] > limit || shape[axis] + least + most < 0) {
      fail(ErrorKind::value, "the padding is ", before, " and ", after,
           "; expected counts that leave a size from 0 to 2^61 for the shape ", x.shape(), '.');
    }
    kept.start[axis] = std::max<int64_t>(-before[axis], 0);
    inside.start[axis] = std::max<int64_t>(before[axis], 0);
    kept.shape[axis] = inside.shape[axis] =
        std::max<int64_t>(shape[axis] - kept.start[axis] + std::min<int64_t>(after[axis], 0), 0);
    shape[axis] += before[axis] + after[axis];
  }
  if (inside.shape == shape) return slice(x, kept);
  const auto* value = std::get_if<Value>(&fill);
  const Value filler =
      value != nullptr ? *value : number(x.graph(), std::get<Scalar>(fill), x.dtype());
  return update_slice(broadcast_to(filler, shape), inside, slice(x, kept));
}

Value coordinates(Graph& graph, const Shape& shape, int64_t axis) {
  return reshape(iota(graph, shape[axis]), splice(Shape(shape.size(), 1), axis, {shape[axis]}));
}

}  // namespace porcini
