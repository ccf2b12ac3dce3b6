// Small products of vectors, the trace, and evenly spaced points.

#include <algorithm>

#include "operators/families.h"
#include "primitives/linalg.h"

namespace porcini {
namespace {

/// MindSpore's stand-in for an axis that was not given.
constexpr int64_t first_of_three = -65530;

Values outer_product(const Call& call) {
  call.expect_shape("x1", {"M"});
  call.expect_shape("x2", {"N"});
  return {expand_dims(call.tensor("x1"), 1) * call.tensor("x2")};
}

Values cross_product(const Call& call) {
  const Value x = call.tensor("x1", dtypes::numbers);
  const Value y = call.tensor("x2", {x.dtype()});
  call.require("x2", y.shape() == x.shape(), text(x.shape(), ", as 'x1' has"));
  const int64_t axis = call.get<int64_t>("dim") == first_of_three
                           ? std::ranges::find(x.shape(), 3) - x.shape().begin()
                           : call.axis("dim", x.rank());
  call.require("x1", axis < x.rank() && x.shape()[axis] == 3, "an extent of 3 along 'dim'");
  const Values a = unstack(widen(x), axis);
  const Values b = unstack(widen(y), axis);
  const auto minor = [&](int i, int j) { return cast(a[i] * b[j] - a[j] * b[i], x.dtype()); };
  return {stack({minor(1, 2), minor(2, 0), minor(0, 1)}, axis)};
}

Values trace(const Call& call) {
  call.expect_shape("x", {"M", "N"});
  return {reshape(reduce(Op::add, diagonal(call.tensor("x"), 0, 1), {0}), {})};
}

Values evenly_spaced(const Call& call) {
  const int64_t count = call.get<int64_t>("num");
  call.require("num", count >= 1, "1 or more");
  const Value start = call.tensor("start", dtypes::floats);
  const auto column = [](Value x) { return expand_dims(cast(x, DType::f64), x.rank()); };
  const Value first = column(start);
  const Value last = column(call.tensor("stop", {start.dtype()}));
  const Value place = iota(call.graph(), count);
  const int64_t steps = std::max<int64_t>(count - 1, 1);
  const Value points = first + cast(place, DType::f64) * ((last - first) / steps);
  return {cast(select(equal(place, steps), last, points), start.dtype())};
}

}  // namespace

void define_vectors(Registry& registry) {
  registry.push_back({
      .name = "Ger",
      .doc = "The outer product of the vectors x1 (M,) and x2 (N,), as (M, N).",
      .inputs = {{"x1"}, {"x2"}},
      .body = outer_product,
  });
  registry.push_back({
      .name = "Cross",
      .doc =
          "The cross products of the vectors along `dim`, by default the first axis of extent 3.",
      .attributes = {{"dim", Takes::integer, first_of_three}},
      .inputs = {{"x1"}, {"x2"}},
      .body = cross_product,
  });
  registry.push_back({
      .name = "Trace",
      .doc = "The sum of a matrix's diagonal.",
      .inputs = {{"x"}},
      .body = trace,
  });
  registry.push_back({
      .name = "LinSpace",
      .doc = "`num` evenly spaced values from `start` to `stop`, both included, along a new last "
             "axis.",
      .inputs = {{"start"}, {"stop"}, {"num", Takes::integer}},
      .body = evenly_spaced,
  });
}

}  // namespace porcini
