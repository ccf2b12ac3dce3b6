// Operators that fold axes away.

#include <limits>

#include "operators/families.h"

namespace porcini {
namespace {

using Fold = std::function<Value(Value, const Dims&)>;

Fold just(Op op) {
  return [op](Value x, const Dims& axes) { return reduce(op, x, axes); };
}

/// The sum is as wide as it can be, so that it overflows only where the mean does.
Value mean(Value x, const Dims& axes) {
  const DType widest = dtypes::signed_integers.has(x.dtype()) ? DType::i64 : DType::u64;
  const Value wide = dtypes::integers.has(x.dtype()) ? cast(x, widest) : widen(x);
  return cast(reduce(Op::add, wide, axes) / element_count(pick(x.shape(), axes)), x.dtype());
}

/// Unlike a minimum or a maximum, these have an answer for no elements.
Fold quantifier(Op op) {
  return [op](Value x, const Dims& axes) {
    if (element_count(pick(x.shape(), axes)) > 0) return reduce(op, x, axes);
    return cast(reduce(op == Op::minimum ? Op::multiply : Op::add, cast(x, DType::u8), axes),
                DType::boolean);
  };
}

Value dropping(const Call& call, Value folded, const Dims& axes) {
  return call.get<bool>("keep_dims") ? folded : squeeze(folded, axes);
}

Operator reduction(std::string_view name, const char* what, DTypeSet allowed, Fold fold) {
  return {
      .name = name,
      .doc = std::string(what) +
             " along `axis`, or along every axis if that is empty. With `keep_dims`, the axes stay "
             "with extent 1.",
      .attributes = {{"keep_dims", Takes::boolean, false}},
      .inputs = {{"x"}, {"axis", Takes::integer | Takes::integers, Sequence{}}},
      .body = [allowed, fold = std::move(fold)](const Call& call) -> Values {
        const Value x = call.tensor("x", allowed);
        // A scalar has the axes 0 and -1, as a vector of one element does.
        Dims axes = call.axes("axis", std::max<int64_t>(x.rank(), 1), Call::Repeats::drop);
        if (axes.empty() || x.rank() == 0) axes = first_axes(x.rank());
        return {dropping(call, fold(x, axes), axes)};
      },
  };
}

Operator best_with_index(std::string_view name, const char* what, Op op) {
  return {
      .name = name,
      .doc = text("The int32 index and the value of the first ", what,
                  " along `axis`. A NaN wins. With `keep_dims`, the axis stays with extent 1."),
      .attributes = {{"axis", Takes::integer, 0}, {"keep_dims", Takes::boolean, false}},
      .inputs = {{"input_x"}},
      .returns_tuple = true,
      .body = [op](const Call& call) -> Values {
        const Value x = call.tensor("input_x", dtypes::ordered);
        const int64_t axis = call.axis("axis", x.rank());
        const Best best = arg_reduce(op, x, axis);
        return {dropping(call, best.index, {axis}), dropping(call, best.value, {axis})};
      },
  };
}

void check_output_type(const Call& call) {
  constexpr DTypeSet allowed{DType::i32, DType::i64};
  if (!allowed.has(call.get<DType>("output_type"))) {
    fail(ErrorKind::type, "'output_type' is ", call["output_type"], "; expected ", allowed, '.');
  }
}

/// An axis that is too long for an int32 index is searched in parts, and then among their bests.
Value long_index_of_best(Op op, Value x, int64_t axis) {
  constexpr int64_t most = std::numeric_limits<int32_t>::max();
  const int64_t extent = x.shape()[axis];
  if (extent <= most) return arg_reduce(op, x, axis).index;
  const int64_t size = std::max(most, ceil_div(extent, 1024));  // A longer part is refused.
  Values values;
  Values indices;
  for (int64_t start = 0; start < extent; start += size) {
    const int64_t count = std::min(size, extent - start);
    const Best best = arg_reduce(op, slice(x, Window::along(x.shape(), axis, start, count)), axis);
    values.push_back(best.value);
    indices.push_back(cast(best.index, DType::i64) + start);
  }
  const Value winner = arg_reduce(op, concatenate(values, axis), axis).index;
  return take_along(concatenate(indices, axis), axis, winner);
}

Operator index_of_best(std::string_view name, const char* what, Op op) {
  return {
      .name = name,
      .doc = text("The index of the first ", what, " along `axis`. A NaN wins."),
      .attributes = {{"axis", Takes::integer, -1}, {"output_type", Takes::dtype, DType::i32}},
      .inputs = {{"input_x"}},
      .validate = check_output_type,
      .body = [op](const Call& call) -> Values {
        const Value x = call.tensor("input_x", dtypes::ordered);
        const int64_t axis = call.axis("axis", x.rank());
        const auto dtype = call.get<DType>("output_type");
        const Value index =
            dtype == DType::i64 ? long_index_of_best(op, x, axis) : arg_reduce(op, x, axis).index;
        return {cast(squeeze(index, {axis}), dtype)};
      },
  };
}

}  // namespace

void define_reductions(Registry& registry) {
  using dtypes::booleans, dtypes::numbers, dtypes::ordered;
  registry.insert(
      registry.end(),
      {
          reduction("ReduceSum", "The sum", numbers, just(Op::add)),
          reduction("ReduceProd", "The product", numbers, just(Op::multiply)),
          reduction("ReduceMean", "The mean", numbers, mean),
          reduction("ReduceMax", "The maximum", ordered, just(Op::maximum)),
          reduction("ReduceMin", "The minimum", ordered, just(Op::minimum)),
          reduction("ReduceAll", "Whether all are true", booleans, quantifier(Op::minimum)),
          reduction("ReduceAny", "Whether any is true", booleans, quantifier(Op::maximum)),
          best_with_index("ArgMaxWithValue", "maximum", Op::maximum),
          best_with_index("ArgMinWithValue", "minimum", Op::minimum),
          index_of_best("Argmax", "maximum", Op::maximum),
          index_of_best("Argmin", "minimum", Op::minimum),
      });
}

}  // namespace porcini
