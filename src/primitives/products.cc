#include "primitives/products.h"

#include <array>

#include "core/error.h"
#include "core/strides.h"
#include "primitives/collectives.h"
#include "primitives/reductions.h"

namespace porcini {
namespace {

Shape joined(std::initializer_list<Shape> parts) {
  Shape shape;
  for (const Shape& part : parts) shape.insert(shape.end(), part.begin(), part.end());
  return shape;
}

Shape batch_of(const Shape& matrices) { return {matrices.begin(), matrices.end() - 2}; }
Shape area_of(const Shape& image) { return {image.begin() + 2, image.end()}; }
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
  rule.factors.push_back({.dimensions = {{0, columns}, {1, rows}}, .reduced = true});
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

Values MatMul::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                        const Share& share) const {
  if (share.peers.size() == 1) return {matmul(tiles[0], tiles[1])};
  const Value part = matmul(widen(tiles[0]), widen(tiles[1]));
  return {cast(all_reduce(Op::add, part, share.peers), tiles[0].dtype())};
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
  const auto tie = [&](Role a, int64_t a_axis, Role b, int64_t b_axis, bool is_cuttable) {
    rule.factors.push_back({.dimensions = {{place_of(a), a_axis}, {place_of(b), b_axis}},
                            .reduced = is_cuttable && finds != a && finds != b,
                            .obstacle = is_cuttable ? "" : "its channels are in groups"});
  };
  tie(image, 0, output, 0, true);
  tie(filter, 0, output, 1, groups == 1);
  tie(image, 1, filter, 1, groups == 1);
  for (int value = 0; value < 3; ++value) {
    for (int64_t axis = 2; axis < node.result().rank(); ++axis) {
      rule.factors.push_back(
          {.dimensions = {{value, axis}}, .obstacle = "a window slides along it"});
    }
  }
  return rule;
}

Gradient Convolution::gradient(const Node& node, size_t input, const Flow& flow) const {
  Values others = node.inputs;
  others.insert(others.begin() + finds, flow.dy[0]);
  others.erase(others.begin() + role_of(input));
  return convolve(role_of(input), node.inputs[input].shape(), others, sliding, groups);
}

Values Convolution::on_tiles(Graph& /*graph*/, const Node& /*node*/, const Values& tiles,
                             const Share& share) const {
  const Value part =
      convolve(finds, share.result.shape, {widen(tiles[0]), widen(tiles[1])}, sliding, groups);
  return {cast(all_reduce(Op::add, part, share.peers), tiles[0].dtype())};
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
