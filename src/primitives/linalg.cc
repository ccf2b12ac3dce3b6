#include "primitives/linalg.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "primitives/movement.h"
#include "primitives/products.h"

namespace porcini {
namespace {

Shape leading_axes(Value x) { return {x.shape().begin(), x.shape().end() - 2}; }

Shape matrices(Shape leading, int64_t rows, int64_t columns) {
  leading.insert(leading.end(), {rows, columns});
  return leading;
}

/// Each element's row less its column.
Value below_diagonal(Graph& graph, int64_t extent) {
  return positions(graph, {extent, 1}) - iota(graph, extent);
}

/// With P the lower triangle of L^T dL and half its diagonal, it is L^-T P L^-1, made symmetric.
Value cholesky_gradient(Value lower, Value dy) {
  const Value below = below_diagonal(lower.graph(), lower.shape().back());
  const Value upper = transpose_matrices(lower);
  const Value product = matmul(upper, dy);
  const Value half = select(less(0, below), product, select(equal(below, 0), product * 0.5, 0));
  const Value left = solve(Solve::Form::upper, upper, half);
  const Value both = solve(Solve::Form::upper, upper, transpose_matrices(left));
  return (both + transpose_matrices(both)) * 0.5;
}

}  // namespace

std::string Solve::describe() const {
  constexpr std::array names{"general", "lower", "upper", "least_squares", "swaps"};
  return text("solve[", names[static_cast<size_t>(form)], ']');
}

Types Solve::infer(const Values& inputs) const {
  Shape shape = inputs[1].shape();
  if (form == Form::least_squares) shape.end()[-2] = inputs[0].shape().back();
  return {{DType::f64, shape}};
}

FactorRule Solve::factors(const Node& node) const {
  return batch_factors(node, node.result().rank() - 2);
}

std::vector<Gradient> Solve::gradients(const Node& node, const std::vector<bool>& wanted,
                                       const Flow& flow) const {
  if (form == Form::least_squares || form == Form::swaps) {
    return Primitive::gradients(node, wanted, flow);
  }
  const Value a = node.inputs[0];
  const Form mirrored = form == Form::lower ? Form::upper : Form::lower;
  const Value db =
      solve(form == Form::general ? form : mirrored, transpose_matrices(a), flow.dy[0]);
  Value da = -matmul(db, transpose_matrices(flow.y[0]));
  if (form != Form::general) {
    const Value below = below_diagonal(a.graph(), a.shape().back());
    da = select(form == Form::lower ? less(below, 0) : less(0, below), 0, da);
  }
  return {wanted[0] ? da : Gradient(), wanted[1] ? db : Gradient()};
}

std::string Factorize::describe() const {
  return form == Form::cholesky ? "cholesky" : "determinant";
}

Types Factorize::infer(const Values& inputs) const {
  if (form == Form::cholesky) return {inputs[0].type()};
  return Types(3, {DType::f64, matrices(leading_axes(inputs[0]), 1, 1)});
}

FactorRule Factorize::factors(const Node& node) const {
  return batch_factors(node, node.result().rank() - 2);
}

Gradient Factorize::gradient(const Node& node, size_t /*input*/, const Flow& flow) const {
  if (form == Form::cholesky) return cholesky_gradient(flow.y[0], flow.dy[0]);
  // Where only the logarithm is wanted, the determinant itself may well have overflowed.
  const Value of_value =
      flow.dy[0] * select(equal(flow.dy[0], 0) & is_nan(flow.y[0] * 0), 0, flow.y[0]);
  return (of_value + flow.dy[2]) * transpose_matrices(invert(Solve::Form::general, node.inputs[0]));
}

Value solve(Solve::Form form, Value a, Value b) {
  const std::optional<Shape> leading = broadcast_shapes(leading_axes(a), leading_axes(b));
  if (!leading) {
    fail(ErrorKind::value, "the inputs have shapes ", a.shape(), " and ", b.shape(),
         "; expected leading axes that broadcast together.");
  }
  const auto spread = [&](Value x) {
    return broadcast_to(cast(x, DType::f64),
                        matrices(*leading, x.shape().end()[-2], x.shape().back()));
  };
  return a.graph().add<Solve>({spread(a), spread(b)}, form).result();
}

Value invert(Solve::Form form, Value a) {
  return solve(form, a, on_diagonal(a.graph(), a.shape().back()));
}

Values factorize(Factorize::Form form, Value a) {
  return a.graph().add<Factorize>({cast(a, DType::f64)}, form).results();
}

Value on_diagonal(Graph& graph, int64_t extent) { return equal(below_diagonal(graph, extent), 0); }

Value diagonal(Value x, int64_t first, int64_t second) {
  Dims order = first_axes(x.rank());
  std::erase_if(order, [&](int64_t axis) { return axis == first || axis == second; });
  Shape flat = pick(x.shape(), order);
  flat.push_back(x.shape()[first] * x.shape()[second]);
  order.insert(order.end(), {first, second});
  Window window = Window::whole(flat);
  window.shape.back() = std::min(x.shape()[first], x.shape()[second]);
  window.step.back() = x.shape()[second] + 1;
  return slice(reshape(transpose(x, order), flat), window);
}

}  // namespace porcini
