#include "primitives/products.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/lists.h"
#include "core/strides.h"
#include "primitives/movement.h"
#include "primitives/reductions.h"

namespace porcini {
namespace {

Shape batch_of(const Shape& matrices) { return {matrices.begin(), matrices.end() - 2}; }
int64_t rows_of(Value x) { return x.shape()[x.rank() - 2]; }

bool is_transposed(Value x) {
  const auto* turn = x.node->as<Transpose>();
  return turn != nullptr && turn->order.back() == x.rank() - 2;
}

void check_dtypes(Value a, Value b) {
  if (a.dtype() != b.dtype() || !dtypes::numbers.has(a.dtype())) {
    fail(ErrorKind::type, "the inputs are ", a.dtype(), " and ", b.dtype(),
         "; expected one dtype of numbers.");
  }
}

/// Of a convolution's image, filter and output.
std::array<Shape, 3> shapes_of(const Convolution& convolution, const Values& inputs) {
  std::array<Shape, 3> shapes;
  shapes[convolution.finds] = convolution.shape;
  for (size_t i = 0; i < inputs.size(); ++i) shapes[convolution.role_of(i)] = inputs[i].shape();
  return shapes;
}

Shape output_shape(const Shape& image, const Shape& filter, const Sliding& sliding) {
  return splice(sliding.places(image), 1, {filter[0]});
}

}  // namespace

Types MatMul::infer(const Values& inputs) const {
  Shape shape = inputs[0].shape();
  shape.back() = inputs[1].shape().back();
  return {{inputs[0].dtype(), shape}};
}

FactorRule MatMul::factors(const Node& node) const {
  const int64_t rows = node.result().rank() - 2;
  const int64_t columns = rows + 1;
  FactorRule rule = FactorRule::aligned(3, rows);
  rule.factors.push_back({{{0, rows}, {2, rows}}});
  rule.factors.push_back(
      {.dimensions = {{0, columns}, {1, rows}}, .reduced = true, .summed = true});
  rule.factors.push_back({{{1, columns}, {2, columns}}});
  return rule;
}

// A transposed operand's gradient is made transposed too, so that a weight's lies as the weight
// does.
Gradient MatMul::gradient(const Node& node, size_t input, const Flow& flow) const {
  const Value left = input == 0 ? flow.dy[0] : transpose_matrices(node.inputs[0]);
  const Value right = input == 0 ? transpose_matrices(node.inputs[1]) : flow.dy[0];
  if (!is_transposed(node.inputs[input])) return matmul(left, right);
  return transpose_matrices(matmul(transpose_matrices(right), transpose_matrices(left)));
}

// The rows or the columns must be dense, and apart.
std::optional<Dims> MatMul::input_order(size_t /*input*/, const Shape& shape,
                                        const Dims& strides) const {
  const size_t rows = shape.size() - 2;
  const auto is_dense = [&](size_t along, size_t across) {
    return (shape[along] == 1 || strides[along] == 1) &&
           (shape[across] == 1 || strides[across] >= shape[along]);
  };
  if (is_dense(rows + 1, rows) || is_dense(rows, rows + 1)) return std::nullopt;
  return first_axes(rank_of(shape));
}

int64_t MatMul::operations(const Types& inputs) const {
  return 2 * element_count(inputs[0].shape) * inputs[1].shape.back();
}

Values MatMul::define(const Values& inputs) const {
  const int64_t rank = inputs[0].rank();
  const Value terms = expand_dims(inputs[0], rank) * expand_dims(inputs[1], rank - 2);
  return {squeeze(reduce(Op::add, terms, {rank - 1}), {rank - 1})};
}

std::string Convolution::describe() const {
  static constexpr std::array names{"image", "filter", "output"};
  return text("convolution[", names[finds], ", ", sliding, ", groups ", groups, ']');
}

FactorRule Convolution::factors(const Node& node) const {
  FactorRule rule;
  const auto tie = [&](Role a, int64_t a_axis, Role b, int64_t b_axis) -> FactorRule::Factor& {
    const bool is_summed = finds != a && finds != b;
    return rule.factors.emplace_back(
        FactorRule::Factor{{{place_of(a), a_axis}, {place_of(b), b_axis}}, is_summed, is_summed});
  };
  const auto forbid = [&](int64_t axis, std::string_view obstacle) {
    rule.factors.push_back({.dimensions = {{place_of(filter), axis}}, .obstacle = obstacle});
  };
  tie(image, 0, output, 0);
  if (groups == 1) {
    tie(filter, 0, output, 1);
    tie(image, 1, filter, 1);
  } else {
    rule.factors.push_back(
        {.dimensions = {{place_of(image), 1}, {place_of(filter), 0}, {place_of(output), 1}},
         .multiple = groups});
    forbid(1, "its channels are in groups");
  }
  for (int64_t axis = 2; axis < node.result().rank(); ++axis) {
    FactorRule::Factor& factor = tie(image, axis, output, axis);
    factor.windowed = true;
    if (!std::ranges::all_of(node.inputs, &Value::size) || node.result().size() == 0) {
      factor.obstacle = "a window slides along it, over no elements";
    }
    forbid(axis, "it is the window's");
  }
  return rule;
}

Gradient Convolution::gradient(const Node& node, size_t input, const Flow& flow) const {
  Values others = node.inputs;
  others.insert(others.begin() + finds, flow.dy[0]);
  others.erase(others.begin() + role_of(input));
  return convolve(role_of(input), node.inputs[input].shape(), others, sliding, groups);
}

Values Convolution::on_tiles(Graph& /*graph*/, const Node& node, const Values& tiles,
                             const Share& share) const {
  const Shape whole = shapes_of(*this, node.inputs)[image];
  const Tile& own = finds == image ? share.result : share.inputs[0];
  const int64_t own_groups =
      groups == 1 || whole[1] == 0 ? groups : groups * own.shape[1] / whole[1];
  if (area_of(own.shape) == area_of(whole)) {
    return {convolve(finds, share.result.shape, tiles, sliding, own_groups)};
  }
  Sliding inside = Sliding::plain(sliding.size, sliding.stride);
  inside.dilation = sliding.dilation;
  if (finds != image) {
    const Halo halo = with_halo(node, share, sliding, place_of(output));
    const Value padded = pad(halo.entries, joined({{0, 0}, halo.sliding.before}),
                             joined({{0, 0}, halo.sliding.after}), Scalar(0));
    return {convolve(finds, share.result.shape, {padded, tiles[1]}, inside, own_groups)};
  }

  // The image is found for all the outputs whose windows reach the tile, and then trimmed to that.
  const auto reach = [&](const std::vector<Tile>& all) {
    Tile places = clipped(sliding.covering(all[2]), node.inputs[1].shape(), sliding.rank());
    places.start[1] = all[1].start[1];
    places.shape[1] = all[1].shape[1];
    return places;
  };
  Tile found = sliding.covered(reach({share.inputs[0], share.inputs[1], own}));
  found.start[1] = own.start[1];
  found.shape[1] = own.shape[1];
  Dims before;
  Dims after;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    before.push_back(found.start[axis] - own.start[axis]);
    after.push_back(own.shape[axis] - before[axis] - found.shape[axis]);
  }
  const Values others{tiles[0], share.fetch(1, reach)};
  return {pad(convolve(image, found.shape, others, inside, own_groups), before, after, Scalar(0))};
}

std::optional<Dims> Convolution::input_order(size_t input, const Shape& shape,
                                             const Dims& strides) const {
  if (role_of(input) != filter) return unless_packed(channels_last(rank_of(shape)), shape, strides);
  if (is_packed(shape, strides)) return std::nullopt;
  return first_axes(rank_of(shape));
}

Dims Convolution::result_order(int64_t rank) const {
  return finds == filter ? first_axes(rank) : channels_last(rank);
}

int64_t Convolution::operations(const Types& inputs) const {
  const auto shape_of = [&](Role role) {
    return role == finds ? shape : inputs[place_of(role)].shape;
  };
  return 2 * element_count(shape_of(output)) * shape_of(filter)[1] * element_count(sliding.size);
}

// All three spread over (N, groups, O / groups, C / groups, the window's places, its entries).
Values Convolution::define(const Values& inputs) const {
  const auto [x, w, y] = shapes_of(*this, inputs);
  const Shape ones(sliding.rank(), 1);
  const std::array spread{joined({{x[0], groups, 1, w[1]}, area_of(y), sliding.size}),
                          joined({{1, groups, w[0] / groups, w[1]}, ones, sliding.size}),
                          joined({{y[0], groups, w[0] / groups, 1}, area_of(y), ones})};
  const Value first = finds == image ? inputs[0] : windows(inputs[0], sliding);
  const Value sums = sum_to(
      reshape(first, spread[role_of(0)]) * reshape(inputs[1], spread[role_of(1)]), spread[finds]);
  if (finds != image) return {reshape(sums, shape)};
  return {add_overlaps(reshape(sums, joined({sliding.places(x), sliding.size})), sliding, x)};
}

Value transpose_matrices(Value x) {
  Dims order = first_axes(x.rank());
  std::swap(order[x.rank() - 2], order.back());
  return transpose(x, order);
}

Value matmul(Value a, Value b) {
  check_dtypes(a, b);
  const std::optional<Shape> batch = broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()));
  if (!batch || a.shape().back() != rows_of(b)) {
    fail(ErrorKind::value, "the matrices have shapes ", a.shape(), " and ", b.shape(),
         "; expected (..., M, K) and (..., K, N), with leading axes that broadcast.");
  }
  if (a.rank() > 2 && b.rank() == 2) {
    Shape shape(a.shape().begin(), a.shape().end() - 1);
    const Value rows = reshape(a, {element_count(shape), rows_of(b)});
    return reshape(matmul(rows, b), joined({shape, {b.shape().back()}}));
  }
  const auto batched = [&](Value x) {
    return broadcast_to(x, joined({*batch, {rows_of(x), x.shape().back()}}));
  };
  return a.graph().add<MatMul>({batched(a), batched(b)}).result();
}

Value convolve(Convolution::Role finds, const Shape& shape, const Values& others,
               const Sliding& sliding, int64_t groups) {
  check_dtypes(others[0], others[1]);
  check_size({others[0].dtype(), shape});
  const auto convolution = std::make_shared<const Convolution>(finds, shape, sliding, groups);
  const auto [x, w, y] = shapes_of(*convolution, others);
  if (rank_of(x) != sliding.rank() + 2 || rank_of(w) != rank_of(x) || area_of(w) != sliding.size ||
      w[0] % groups != 0 || x[1] % groups != 0 || x[1] / groups != w[1]) {
    fail(ErrorKind::value, "the image has shape ", x, " and the filter ", w,
         "; expected (N, C, ...) and (O, C / ", groups, ", ...), with a window of ", sliding.size,
         " and O a multiple of ", groups, '.');
  }
  if (y != output_shape(x, w, sliding)) {
    fail(ErrorKind::value, "the convolution's output has shape ", y, "; expected ",
         output_shape(x, w, sliding), " for an image of shape ", x, '.');
  }
  return others[0].graph().add(convolution, others).result();
}

Value convolve(Value image, Value filter, const Sliding& sliding, int64_t groups) {
  const Shape shape = output_shape(image.shape(), filter.shape(), sliding);
  return convolve(Convolution::output, shape, {image, filter}, sliding, groups);
}

}  // namespace porcini
