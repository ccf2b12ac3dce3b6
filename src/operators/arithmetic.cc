// Pointwise operators of several inputs, which broadcast and promote.

#include "operators/families.h"

namespace porcini {
namespace {

using Formula = std::function<Value(Value, Value)>;

Formula just(Op op) {
  return [op](Value x, Value y) { return binary(op, x, y); };
}

/// `op`, but `on_bools` where it would not stay within 0 and 1.
Formula with_bools(Op op, Op on_bools) {
  return
      [=](Value x, Value y) { return binary(x.dtype() == DType::boolean ? on_bools : op, x, y); };
}

Formula logical(Op op) {
  return [op](Value x, Value y) {
    return binary(op, cast(x, DType::boolean), cast(y, DType::boolean));
  };
}

Operator of_two(std::string_view name, const char* doc, Formula formula,
                std::vector<std::string_view> deprecated_names = {}) {
  return {
      .name = name,
      .doc = std::string(doc) + " The inputs broadcast, and are promoted to one dtype.",
      .deprecated_names = std::move(deprecated_names),
      .inputs = {{"x", tensor_or_number}, {"y", tensor_or_number}},
      .body = [formula = std::move(formula)](const Call& call) -> Values {
        const Values xy = call.promoted({"x", "y"});
        return {formula(xy[0], xy[1])};
      },
  };
}

Operator assignment(std::string_view name, const char* doc, Formula formula) {
  return {
      .name = name,
      .doc = std::string(doc) + " Returns its new value.",
      .inputs = {{"variable"}, {"value", tensor_or_number}},
      .assigns = {"variable"},
      .body = [formula = std::move(formula)](const Call& call) -> Values {
        const Value variable = call.tensor("variable");
        const Value value = call.promoted({"variable", "value"})[1];
        if (value.dtype() != variable.dtype()) {
          fail(ErrorKind::runtime, "'value' counts as ", value.dtype(),
               "; expected a dtype that the variable's ", variable.dtype(), " holds.");
        }
        // One element is one element, whatever its rank.
        const Value fitted = value.size() == 1 ? reshape(value, {}) : value;
        const Value updated = formula(variable, broadcast_to(fitted, variable.shape()));
        return {updated, updated};
      },
  };
}

Value squared_difference(Value x, Value y) {
  const Value difference = x - y;
  return difference * difference;
}

Value quotient_or_zero(Value x, Value y) {
  const Value is_zero = equal(y, 0);
  return select(is_zero, 0, x / select(is_zero, 1, y));  // No NaN reaches the gradient either.
}

/// Zero wherever `x` is, whatever `formula` would give there. Nor does a NaN reach the gradient.
Formula unless_zero(Formula formula) {
  return [formula = std::move(formula)](Value x, Value y) {
    const Value is_zero = equal(x, 0);
    return cast(select(is_zero, 0, formula(widen(x), select(is_zero, 1, widen(y)))), x.dtype());
  };
}

Value times_logarithm(Value x, Value y) { return x * pointwise(Op::log, {y}); }

/// It keeps a finite `x` where `y` is zero, which the gradient of `y` needs.
Value product_or_zero(Value x, Value y) { return select(equal(y, 0) & is_nan(x * 0), 0, x) * y; }

Value truncated_quotient(Value x, Value y) {
  return cast(compose("Trunc", {}, {widen(x) / widen(y)})[0], x.dtype());
}

/// Half precision is rounded once.
Values interpolate(const Call& call) {
  const Values x = call.promoted({"start", "end", "weight"});
  return {cast(widen(x[0]) + widen(x[2]) * (widen(x[1]) - widen(x[0])), x[0].dtype())};
}

Operator scaled_update(std::string_view name, const char* doc, Op op) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"input_data"}, {"x1"}, {"x2"}, {"value", tensor_or_number}},
      .body = [op](const Call& call) -> Values {
        const Values x = call.promoted({"input_data", "x1", "x2", "value"});
        const Value update = widen(x[3]) * binary(op, widen(x[1]), widen(x[2]));
        return {cast(widen(x[0]) + update, x[0].dtype())};
      },
  };
}

Values choose(const Call& call) {
  const Values xy = call.promoted({"x", "y"});
  return {select(call.tensor("condition", dtypes::booleans), xy[0], xy[1])};
}

Values add_n(const Call& call) {
  const Values terms = call.tensors("x");
  Value sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = sum + terms[i];
  return {sum};
}

}  // namespace

void define_arithmetic(Registry& registry) {
  const char* const quotient = "x / y. Integers stay integers, rounded toward zero.";
  const char* const remainder = "The remainder of x / y, with the sign of x.";
  registry.insert(
      registry.end(),
      {
          of_two("Add", "x + y.", with_bools(Op::add, Op::bit_or), {"TensorAdd"}),
          of_two("Sub", "x - y.", just(Op::subtract)),
          of_two("Mul", "x * y.", with_bools(Op::multiply, Op::bit_and)),
          of_two("Div", quotient, just(Op::divide)),
          of_two("RealDiv", quotient, just(Op::divide)),
          of_two("DivNoNan", "x / y, or 0 where y is 0.", quotient_or_zero),
          of_two("MulNoNan", "x * y, or 0 where y is 0.", product_or_zero),
          of_two("Xdivy", "x / y, or 0 where x is 0.", unless_zero(just(Op::divide))),
          of_two("Xlogy", "x * log(y), or 0 where x is 0.", unless_zero(times_logarithm)),
          of_two("TruncateDiv", "x / y, rounded toward zero.", truncated_quotient),
          of_two("FloorDiv", "x / y, rounded down.", just(Op::floor_divide)),
          of_two("Mod", remainder, just(Op::mod)),
          of_two("TruncateMod", remainder, just(Op::mod)),
          of_two("FloorMod", "The remainder of x / y, with the sign of y.", just(Op::floor_mod)),
          of_two("Pow", "x to the power y.", just(Op::power)),
          of_two("Maximum", "The greater of x and y; a NaN wins.", just(Op::maximum)),
          of_two("Minimum", "The lesser of x and y; a NaN wins.", just(Op::minimum)),
          of_two("SquaredDifference", "(x - y) squared.", squared_difference),
          of_two("Atan2", "The angle, from -pi to pi, that rises by x and runs by y.",
                 just(Op::atan2)),
          of_two("Complex", "x + iy.", just(Op::complex)),
          of_two("Equal", "x == y.", just(Op::equal)),
          of_two("NotEqual", "x != y.", just(Op::not_equal)),
          of_two("Less", "x < y.", just(Op::less)),
          of_two("LessEqual", "x <= y.", just(Op::less_equal)),
          of_two("Greater", "x > y.", [](Value x, Value y) { return less(y, x); }),
          of_two("GreaterEqual", "x >= y.", [](Value x, Value y) { return less_equal(y, x); }),
          of_two("LogicalAnd", "Whether both are true.", logical(Op::bit_and)),
          of_two("LogicalOr", "Whether either is true.", logical(Op::bit_or)),
          of_two("LogicalXor", "Whether just one is true.", logical(Op::bit_xor)),
          of_two("BitwiseAnd", "x & y.", just(Op::bit_and)),
          of_two("BitwiseOr", "x | y.", just(Op::bit_or)),
          of_two("BitwiseXor", "x ^ y.", just(Op::bit_xor)),
          of_two("LeftShift", "x << y.", just(Op::shift_left)),
          of_two("RightShift", "x >> y.", just(Op::shift_right)),
          scaled_update("Addcmul", "input_data + value * (x1 * x2).", Op::multiply),
          scaled_update("Addcdiv", "input_data + value * (x1 / x2).", Op::divide),
          assignment("Assign", "Sets `variable` to `value`.", [](Value, Value y) { return y; }),
          assignment("AssignAdd", "Adds `value` to `variable`.", just(Op::add)),
          assignment("AssignSub", "Subtracts `value` from `variable`.", just(Op::subtract)),
      });
  registry.push_back({
      .name = "Select",
      .doc = "x where `condition` is true, and y elsewhere. All three broadcast.",
      .inputs = {{"condition"}, {"x", tensor_or_number}, {"y", tensor_or_number}},
      .body = choose,
  });
  registry.push_back({
      .name = "Lerp",
      .doc = "start + weight * (end - start).",
      .inputs = {{"start"}, {"end"}, {"weight", tensor_or_number}},
      .body = interpolate,
  });
  for (const std::string_view name : {"AddN", "AccumulateNV2"}) {
    registry.push_back({
        .name = name,
        .doc = "The sum of the tensors in `x`, which have one dtype.",
        .inputs = {{"x", Takes::tensors}},
        .body = add_n,
    });
  }
}

}  // namespace porcini
