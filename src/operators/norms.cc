// Lengths of vectors, and distances between them.

#include <cmath>

#include "operators/families.h"

namespace porcini {
namespace {

/// (sum |x|^p)^(1/p). Where a formula's gradient would be infinite, at a zero, it is zero.
Value norm(Value x, const Dims& axes, double p) {
  const auto power = [](Value base, double exponent) {
    const Value is_zero = equal(base, 0);
    const Value safe = select(is_zero, 1, base);
    return select(
        is_zero, 0,
        exponent == 0.5 ? pointwise(Op::sqrt, {safe}) : binary(Op::power, safe, exponent));
  };
  if (p == 0) return reduce(Op::add, cast(not_equal(x, 0), x.dtype()), axes);
  if (p == 2) return power(reduce(Op::add, x * x, axes), 0.5);
  const Value size = pointwise(Op::absolute, {x});
  if (p == 1 || x.size() == 0) return reduce(Op::add, size, axes);
  if (std::isinf(p)) return reduce(Op::maximum, size, axes);
  return power(reduce(Op::add, power(size, p), axes), 1 / p);
}

void check_order(const Call& call) { call.require("p", call.real("p") >= 0, "0 or more"); }

Values lp_norm(const Call& call) {
  const Value x = call.tensor("input", dtypes::floats);
  Dims axes = call.axes("axis", x.rank());
  if (axes.empty()) axes = first_axes(x.rank());
  const Value length = maximum(norm(widen(x), axes, call.real("p")), call.real("epsilon"));
  return {cast(call.get<bool>("keep_dims") ? length : squeeze(length, axes), x.dtype())};
}

Values distances(const Call& call) {
  const Value x = call.tensor("input_x", dtypes::floats);
  const Value y = call.tensor("input_y", {x.dtype()});
  call.require("input_x", x.rank() >= 2, "rank 2 or more");
  call.require("input_y", y.rank() >= 2 && y.shape().back() == x.shape().back(),
               text("rank 2 or more, and rows of ", x.shape().back()));
  const Value gaps = expand_dims(widen(x), x.rank() - 1) - expand_dims(widen(y), y.rank() - 2);
  const Dims last{gaps.rank() - 1};
  return {cast(squeeze(norm(gaps, last, call.real("p")), last), x.dtype())};
}

Values sums_of_squares(const Call& call) {
  const Value x = call.tensor("x", dtypes::floats);
  const Value y = call.tensor("y", {x.dtype()});
  call.require("y", y.shape() == x.shape(), text(x.shape(), ", as 'x' has"));
  const auto total = [](Value x) { return cast(sum_to(widen(x) * widen(x), {}), x.dtype()); };
  return {total(x), total(y)};
}

Values renormalized(const Call& call) {
  const Value x = call.tensor("x", dtypes::floats);
  const Dims others = splice(first_axes(x.rank()), call.axis("dim", x.rank()), {});
  const Value length = norm(widen(x), others, call.real("p"));
  const double most = call.real("maxnorm");
  return {cast(widen(x) * select(less(most, length), most / (length + 1e-7), 1), x.dtype())};
}

}  // namespace

void define_norms(Registry& registry) {
  registry.push_back({
      .name = "LpNorm",
      .doc = "(sum |input|^p)^(1/p) along `axis`, but at least `epsilon`. For p = 0, how many are "
             "not zero.",
      .attributes = {{"axis", Takes::integer | Takes::integers},
                     {"p", Takes::integer, 2},
                     {"keep_dims", Takes::boolean, false},
                     {"epsilon", Takes::real, 1e-12}},
      .inputs = {{"input"}},
      .validate = check_order,
      .body = lp_norm,
  });
  registry.push_back({
      .name = "Cdist",
      .doc = "The p-norm distance from each row of `input_x` (..., P, M) to each of `input_y` "
             "(..., R, M), as (..., P, R).",
      .attributes = {{"p", Takes::real, 2.0}},
      .inputs = {{"input_x"}, {"input_y"}},
      .validate = check_order,
      .body = distances,
  });
  registry.push_back({
      .name = "SquareSumAll",
      .doc = "The sum of the squares of x, and that of y, which has the same shape.",
      .inputs = {{"x"}, {"y"}},
      .returns_tuple = true,
      .body = sums_of_squares,
  });
  registry.push_back({
      .name = "Renorm",
      .doc = "Scales down each entry along `dim` whose p-norm is above `maxnorm`, to that norm.",
      .attributes = {{"p", Takes::integer | Takes::real},
                     {"dim", Takes::integer},
                     {"maxnorm", Takes::real}},
      .inputs = {{"x"}},
      .validate = check_order,
      .body = renormalized,
  });
}

}  // namespace porcini
