#include "primitives/pointwise.h"

#include <numbers>

#include "core/error.h"
#include "primitives/reductions.h"
#include "primitives/special.h"

namespace porcini {
namespace {

DType result_dtype(Op op, DType operands) {
  switch (info(op).result) {
    case OpInfo::Result::boolean: return DType::boolean;
    case OpInfo::Result::part: return real_part(operands);
    case OpInfo::Result::complex: return operands == DType::f32 ? DType::c64 : DType::c128;
    default: return operands;
  }
}

Value beside(const Term& term, const Term& other) {
  if (const auto* value = std::get_if<Value>(&term)) return *value;
  const Value model = std::get<Value>(other);
  return number(model.graph(), std::get<Scalar>(term), model.dtype());
}

Gradient unary_gradient(Op op, Value x, Value y, Value dy) {
  switch (op) {
    case Op::negate: return -dy;
    case Op::absolute: return select(less(0, x), dy, select(less(x, 0), -dy, 0));
    case Op::sqrt: return dy / (y + y);
    case Op::exp: return dy * y;
    case Op::expm1: return dy * (y + 1);
    case Op::log: return dy / x;
    case Op::log1p: return dy / (x + 1);
    case Op::sin: return dy * pointwise(Op::cos, {x});
    case Op::cos: return -dy * pointwise(Op::sin, {x});
    case Op::tanh: return dy * (1 - y * y);
    case Op::erf: return dy * pointwise(Op::exp, {-x * x}) * (2 * std::numbers::inv_sqrtpi);
    case Op::erfc: return -*unary_gradient(Op::erf, x, y, dy);
    case Op::lgamma: return dy * digamma(x);
    case Op::cast: return cast(dy, x.dtype());
    default: return std::nullopt;
  }
}

/// Where the formula would multiply zero by infinity, the gradient is zero.
Gradient power_gradient(bool of_base, Value base, Value exponent, Value y, Value dy) {
  if (of_base)
    return dy * exponent * binary(Op::power, base, select(equal(exponent, 0), 1, exponent - 1));
  if (!dtypes::floats.has(y.dtype())) return std::nullopt;
  return dy * y * pointwise(Op::log, {select(less(0, base), base, 1)});
}

/// The squares would overflow half precision.
Value angle_gradient(bool of_rise, Value rise, Value run, Value dy) {
  const Value y = widen(rise);
  const Value x = widen(run);
  return cast(widen(dy) * (of_rise ? x : -y) / (x * x + y * y), dy.dtype());
}

/// Of equal operands of a maximum or a minimum, the first gets the gradient. Those rules read
/// `y` rather than `b`, so that a ReLU need not keep its input.
Gradient binary_gradient(Op op, bool of_first, Value a, Value b, Value y, Value dy) {
  const auto routed = [&](Value to_second) {
    return of_first ? select(to_second, 0, dy) : select(to_second, dy, 0);
  };
  switch (op) {
    case Op::add: return dy;
    case Op::subtract: return of_first ? dy : -dy;
    case Op::multiply: return dy * (of_first ? b : a);
    case Op::divide: return of_first ? dy / b : -(dy / b) * y;
    case Op::mod:
    case Op::floor_mod: return of_first ? dy : dy * ((y - a) / b);
    case Op::power: return power_gradient(of_first, a, b, y, dy);
    case Op::atan2: return angle_gradient(of_first, a, b, dy);
    case Op::maximum: return routed(less(a, y));
    case Op::minimum: return routed(less(y, a));
    default: return std::nullopt;
  }
}

}  // namespace

std::string Number::describe() const {
  return argument ? text("number[argument ", *argument, ']') : text("number[", value, ']');
}

Types Pointwise::infer(const Values& inputs) const {
  Shape shape;
  for (const Value input : inputs) {
    std::optional<Shape> common = broadcast_shapes(shape, input.shape());
    if (!common) {
      fail(ErrorKind::value, "the inputs have shapes ", shape, " and ", input.shape(),
           "; expected shapes that broadcast together.");
    }
    shape = *std::move(common);
  }
  return {{result, shape}};
}

FactorRule Pointwise::factors(const Node& node) const { return broadcast_factors(node); }

Gradient Pointwise::gradient(const Node& node, size_t input, const Flow& flow) const {
  const Values& x = node.inputs;
  const Value dy = flow.dy[0];
  Gradient full;  // It stays zero for the overlaps, as in MindSpore.
  if (op == Op::select) {
    full = input == 1 ? select(x[0], dy, 0) : select(x[0], 0, dy);
  } else if (x.size() == 1) {
    full = unary_gradient(op, x[0], flow.y[0], dy);
  } else if (x.size() == 2) {
    full = binary_gradient(op, input == 0, x[0], x[1], flow.y[0], dy);
  }
  return full ? Gradient(sum_to(*full, x[input].shape())) : full;
}

FactorRule broadcast_factors(const Node& node) {
  const Shape& shape = node.result().shape();
  const int count = static_cast<int>(node.inputs.size());
  FactorRule rule;
  for (int64_t axis = 0; axis < rank_of(shape); ++axis) {
    auto& dimensions = rule.factors.emplace_back().dimensions;
    dimensions.push_back({count, axis});
    for (int i = 0; i < count; ++i) {
      const Value input = node.inputs[i];
      const int64_t own_axis = axis - rank_of(shape) + input.rank();
      if (own_axis >= 0 && input.shape()[own_axis] == shape[axis]) {
        dimensions.push_back({i, own_axis});
      }
    }
  }
  return rule;
}

Value pointwise(Op op, const Values& inputs) {
  const DType dtype = inputs.back().dtype();
  for (size_t i = op == Op::select ? 1 : 0; i < inputs.size(); ++i) {
    if (inputs[i].dtype() != dtype) {
      fail(ErrorKind::type, "the inputs are ", inputs[i].dtype(), " and ", dtype,
           "; expected one dtype.");
    }
  }
  if (!info(op).operands.has(dtype)) {
    fail(ErrorKind::type, "the input is ", dtype, "; expected ", info(op).operands, '.');
  }
  return inputs.front().graph().add<Pointwise>(inputs, op, result_dtype(op, dtype)).result();
}

Value cast(Value x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (dtype == DType::boolean) return not_equal(x, 0);
  return x.graph().add<Pointwise>({x}, Op::cast, dtype).result();
}

Value number(Graph& graph, Scalar value, DType dtype) {
  return cast(graph.add<Number>({}, value).result(), dtype);
}

Value binary(Op op, const Term& a, const Term& b) {
  return pointwise(op, {beside(a, b), beside(b, a)});
}

Value select(Value condition, const Term& a, const Term& b) {
  return pointwise(Op::select, {condition, beside(a, b), beside(b, a)});
}

}  // namespace porcini
