#pragma once

#include <variant>

#include "core/scalar.h"
#include "ir/graph.h"
#include "primitives/op.h"

namespace porcini {

/// A rank-0 tensor that reaches kernels as an argument, not through memory.
struct Number final : Primitive {
  Scalar value;
  /// If set, each run gives the value anew, at this position among its numbers.
  std::optional<int> argument;

  explicit Number(Scalar value, std::optional<int> argument = {})
      : value(value), argument(argument) {}
  std::string describe() const override;
  Types infer(const Values& /*inputs*/) const override { return {{value.dtype(), {}}}; }
  FactorRule factors(const Node& /*node*/) const override { return {}; }
};

/// `op` at each element of inputs that broadcast together.
struct Pointwise final : Primitive {
  Op op;
  DType result;

  Pointwise(Op op, DType result) : op(op), result(result) {}
  std::string describe() const override { return std::string(info(op).name); }
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// Whether `x` is the result of `op`.
inline bool is_op(Value x, Op op) {
  const auto* operation = x.node->as<Pointwise>();
  return operation != nullptr && operation->op == op;
}

/// The rule of any primitive whose inputs broadcast to its result.
FactorRule broadcast_factors(const Node& node);

/// The inputs have one dtype, a condition apart. Raises if `op` does not take it.
Value pointwise(Op op, const Values& inputs);
Value cast(Value x, DType dtype);
/// `x` in the dtype that its arithmetic runs in.
inline Value widen(Value x) { return cast(x, widened(x.dtype())); }
Value number(Graph& graph, Scalar value, DType dtype);

/// A value, or a number that takes the dtype of the value beside it.
using Term = std::variant<Value, Scalar>;
Value binary(Op op, const Term& a, const Term& b);
Value select(Value condition, const Term& a, const Term& b);

// clang-format off
inline Value operator-(Value x) { return pointwise(Op::negate, {x}); }
inline Value operator+(const Term& a, const Term& b) { return binary(Op::add, a, b); }
inline Value operator-(const Term& a, const Term& b) { return binary(Op::subtract, a, b); }
inline Value operator*(const Term& a, const Term& b) { return binary(Op::multiply, a, b); }
inline Value operator/(const Term& a, const Term& b) { return binary(Op::divide, a, b); }
inline Value operator&(const Term& a, const Term& b) { return binary(Op::bit_and, a, b); }
inline Value operator|(const Term& a, const Term& b) { return binary(Op::bit_or, a, b); }
inline Value maximum(const Term& a, const Term& b) { return binary(Op::maximum, a, b); }
inline Value minimum(const Term& a, const Term& b) { return binary(Op::minimum, a, b); }
inline Value equal(const Term& a, const Term& b) { return binary(Op::equal, a, b); }
inline Value not_equal(const Term& a, const Term& b) { return binary(Op::not_equal, a, b); }
inline Value less(const Term& a, const Term& b) { return binary(Op::less, a, b); }
inline Value less_equal(const Term& a, const Term& b) { return binary(Op::less_equal, a, b); }
inline Value is_nan(Value x) { return not_equal(x, x); }
// clang-format on

}  // namespace porcini
