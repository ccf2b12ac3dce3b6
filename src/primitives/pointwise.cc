#include "primitives/pointwise.h"

#include "core/error.h"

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
