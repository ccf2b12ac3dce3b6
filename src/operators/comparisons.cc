// Operators that test values within a tolerance, or count those that pass a test.

#include <limits>

#include "operators/families.h"

namespace porcini {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Value size_of_each(Value x) { return pointwise(Op::absolute, {x}); }

/// Integers would wrap when subtracted.
Value inexact(Value x) { return dtypes::floats.has(x.dtype()) ? widen(x) : cast(x, DType::f64); }

Values approximately_equal(const Call& call) {
  const Values xy = call.promoted({"x", "y"});
  return {less(size_of_each(inexact(xy[0]) - inexact(xy[1])), call.real("tolerance"))};
}

void check_tolerances(const Call& call) {
  for (const char* name : {"rtol", "atol"}) call.require(name, call.real(name) >= 0, "0 or more");
}

Values is_close(const Call& call) {
  const Values both = call.promoted({"input", "other"});
  const Value x = inexact(both[0]);
  const Value y = inexact(both[1]);
  const Value gap = size_of_each(x - y);
  const Value bound = call.real("atol") + call.real("rtol") * size_of_each(y);
  const Value close = equal(x, y) | (less_equal(gap, bound) & less(gap, infinity));
  return {call.get<bool>("equal_nan") ? close | (is_nan(x) & is_nan(y)) : close};
}

/// How many are true, with shape (1,).
Value count(Value flags) {
  return reshape(reduce(Op::add, cast(flags, DType::i64), first_axes(flags.rank())), {1});
}

Values count_equal(const Call& call) {
  const Value x = call.tensor("x");
  const Value y = call.tensor("y", {x.dtype()});
  call.require("y", y.shape() == x.shape(), text(x.shape(), ", as 'x' has"));
  return {cast(count(equal(x, y)), x.dtype())};
}

/// Zero times a value is NaN unless that is finite, and a sum of floats is the quickest fold.
Values float_status(const Call& call) {
  const Value x = widen(call.tensor("x", dtypes::floats));
  return {reshape(cast(is_nan(reduce(Op::add, x * 0, first_axes(x.rank()))), DType::f32), {1})};
}

void check_bins(const Call& call) {
  call.require("nbins", call.get<int64_t>("nbins") >= 1, "1 or more");
  call.choice("dtype", {"int32"});
}

Values histogram(const Call& call) {
  const Value x = cast(call.tensor("x", dtypes::reals), DType::f64);
  call.expect_shape("range", {2});
  const Values ends = unstack(cast(call.tensor("range", dtypes::reals), DType::f64), 0);
  const int64_t bins = call.get<int64_t>("nbins");
  const Value place = minimum(maximum((x - ends[0]) * bins / (ends[1] - ends[0]), 0), bins - 1);
  return {scatter(full(call.graph(), {DType::i32, {bins}}, 0), 0, cast(place, DType::i64),
                  number(call.graph(), 1, DType::i32), Op::add)};
}

}  // namespace

void define_comparisons(Registry& registry) {
  registry.push_back({
      .name = "ApproximateEqual",
      .doc = "Whether |x - y| is below `tolerance`.",
      .attributes = {{"tolerance", Takes::real, 1e-5}},
      .inputs = {{"x"}, {"y"}},
      .body = approximately_equal,
  });
  registry.push_back({
      .name = "IsClose",
      .doc = "Whether |input - other| is at most atol + rtol * |other|. An infinity is close only "
             "to itself.",
      .attributes = {{"rtol", Takes::real, 1e-5},
                     {"atol", Takes::real, 1e-8},
                     {"equal_nan", Takes::boolean, true}},
      .inputs = {{"input"}, {"other"}},
      .validate = check_tolerances,
      .body = is_close,
  });
  registry.push_back({
      .name = "EqualCount",
      .doc = "How many elements of x equal those of y, in their dtype and with shape (1,).",
      .inputs = {{"x"}, {"y"}},
      .body = count_equal,
  });
  registry.push_back({
      .name = "FloatStatus",
      .doc = "1 if any element is NaN or infinite, and otherwise 0, as float32 of shape (1,).",
      .inputs = {{"x"}},
      .body = float_status,
  });
  registry.push_back({
      .name = "HistogramFixedWidth",
      .doc =
          "The int32 counts of x in `nbins` equal bins from range[0] to range[1]. Values outside "
          "count in the nearest bin.",
      .attributes = {{"nbins", Takes::integer}, {"dtype", Takes::string, "int32"}},
      .inputs = {{"x"}, {"range"}},
      .validate = check_bins,
      .body = histogram,
  });
}

}  // namespace porcini
