// Operators that choose positions at random.

#include <cmath>
#include <limits>

#include "core/strides.h"
#include "operators/families.h"
#include "operators/generator.h"
#include "primitives/ordering.h"
#include "primitives/scan.h"

namespace porcini {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

int64_t positive(const Call& call, std::string_view name) {
  const int64_t count = call.get<int64_t>(name);
  call.require(name, count > 0, "1 or more");
  return count;
}

void check_integer_dtype(const Call& call) {
  if (!dtypes::integers.has(call.get<DType>("dtype"))) {
    fail(ErrorKind::type, "'dtype' is ", call["dtype"], "; expected ", dtypes::integers, '.');
  }
}

struct Shuffled {
  Value positions;
  Value is_eligible;
};

/// The first `count` positions of a vector, in a random order that puts the eligible ones first.
Shuffled shuffle(Generator& generator, Value is_eligible, int64_t count) {
  const Value keys =
      cast(binary(Op::shift_right, generator.bits(is_eligible.shape()), 33), DType::i32);
  const Sorted first = sort(select(is_eligible, keys, -1), 0, Order::descending, count);
  return {first.positions, less_equal(0, first.values)};
}

Values permutation(const Call& call, Generator& generator) {
  const Value n = call.tensor("n", dtypes::integers);
  call.require("n", n.size() == 1, "one element");
  const int64_t length = call.get<int64_t>("max_length");
  const Value is_below = less(iota(call.graph(), length), cast(reshape(n, {}), DType::i64));
  const Shuffled order = shuffle(generator, is_below, length);
  return {
      select(is_below, cast(order.positions, call.get<DType>("dtype")), call.get<int64_t>("pad"))};
}

Values choose_with_mask(const Call& call, Generator& generator) {
  const Value x = call.tensor("input_x", dtypes::booleans);
  call.require("input_x", x.rank() >= 1, "rank 1 or more");
  const int64_t count = call.get<int64_t>("count");
  const Value start = generator.key();
  const Value flags =
      pad(reshape(x, {x.size()}), {0}, {std::max<int64_t>(count - x.size(), 0)}, false);
  const Shuffled chosen = shuffle(generator, flags, count);
  if (call.get<int64_t>("seed") > 0 || call.get<int64_t>("seed2") > 0) generator.rewind(start);

  const Value place = select(chosen.is_eligible, chosen.positions, 0);
  const Dims strides = row_major_strides(x.shape());
  Values coordinates;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    coordinates.push_back(binary(Op::mod, place / strides[axis], x.shape()[axis]));
  }
  return {stack(coordinates, 1), chosen.is_eligible};
}

/// For each row of `weights`, that many independent indices.
Value weighted_indices(Generator& generator, Value weights, int64_t count) {
  const int64_t axis = weights.rank() - 1;
  const int64_t last = weights.shape()[axis] - 1;
  const Value totals = cumulative(Op::add, maximum(cast(weights, DType::f64), 0), axis);
  const Value whole = slice(totals, Window::along(totals.shape(), axis, last, 1));
  const Value points =
      generator.uniform(splice(weights.shape(), axis, {count}), DType::f64) * whole;
  return minimum(search_sorted(totals, points, Side::right), last);
}

/// The first `count` of each row to arrive, when each waits for a time of mean 1 / weight. Their
/// order is that of draws without replacement.
Sorted race(Generator& generator, Value weights, int64_t count) {
  const Value waits = cast(generator.exponential(weights.shape()), weights.dtype());
  const Value times = select(less(0, weights), waits / weights, infinity);
  return sort(times, weights.rank() - 1, Order::ascending, count);
}

Value rows_of_classes(const Call& call, std::string_view name) {
  const Value rows = call.tensor(name, dtypes::floats);
  call.require(name, (rows.rank() == 1 || rows.rank() == 2) && rows.shape().back() > 0,
               "rank 1 or 2, and a class to choose");
  return widen(rows);
}

Values with_replacement(const Call& call, Generator& generator) {
  const int64_t count = positive(call, "num_samples");
  return {cast(weighted_indices(generator, rows_of_classes(call, "x"), count), DType::i32)};
}

Values without_replacement(const Call& call, Generator& generator) {
  const Value weights = rows_of_classes(call, "x");
  const int64_t count = positive(call, "num_samples");
  call.require("num_samples", count <= weights.shape().back(),
               text("at most the ", weights.shape().back(), " classes"));
  return {race(generator, weights, count).positions};
}

Values from_logits(const Call& call, Generator& generator) {
  const Value logits = rows_of_classes(call, "logits");
  const Value weights =
      pointwise(Op::exp, {logits - reduce(Op::maximum, logits, {logits.rank() - 1})});
  return {cast(weighted_indices(generator, weights, positive(call, "num_sample")),
               call.get<DType>("dtype"))};
}

void check_sampler(const Call& call) {
  positive(call, "num_true");
  const int64_t range = positive(call, "range_max");
  call.require("num_sampled", positive(call, "num_sampled") <= range || !call.get<bool>("unique"),
               "at most 'range_max', since they are to be unique");
  call.require("seed", call.get<int64_t>("seed") >= 0, "0 or more");
}

Value true_classes(const Call& call) {
  call.expect_shape("true_classes", {"N", call.get<int64_t>("num_true")});
  return call.tensor("true_classes", {DType::i32, DType::i64});
}

Values uniform_candidates(const Call& call, Generator& generator) {
  Graph& graph = call.graph();
  const Value truth = true_classes(call);
  const int64_t count = call.get<int64_t>("num_sampled");
  const int64_t range = call.get<int64_t>("range_max");
  const auto distinct = [&] {
    Value is_eligible = full(graph, {DType::boolean, {range}}, true);
    if (call.get<bool>("remove_accidental_hits")) {
      is_eligible = scatter(is_eligible, 0, truth, number(graph, false, DType::boolean));
    }
    return shuffle(generator, is_eligible, count).positions;
  };
  const Value chosen =
      call.get<bool>("unique") ? distinct() : generator.uniform({count}, DType::f64) * range;
  const double expected = static_cast<double>(count) / static_cast<double>(range);
  return {cast(chosen, truth.dtype()), full(graph, {DType::f32, truth.shape()}, expected),
          full(graph, {DType::f32, {count}}, expected)};
}

Values log_uniform_candidates(const Call& call, Generator& generator) {
  const Value truth = true_classes(call);
  const int64_t count = call.get<int64_t>("num_sampled");
  const int64_t range = call.get<int64_t>("range_max");
  const double whole = std::log1p(static_cast<double>(range));
  const auto chance = [&](Value classes) {
    return pointwise(Op::log1p, {1 / (cast(classes, DType::f64) + 1)}) / whole;
  };
  const auto results = [&](Value chosen, const auto& expected) -> Values {
    return {cast(chosen, truth.dtype()), cast(expected(chance(truth)), DType::f32),
            cast(expected(chance(chosen)), DType::f32)};
  };
  if (!call.get<bool>("unique")) {
    const Value point = pointwise(Op::expm1, {generator.uniform({count}, DType::f64) * whole});
    return results(minimum(cast(point, DType::i64), range - 1), [&](Value p) { return p * count; });
  }
  // A class is chosen if it arrives before the first loser. One of no weight is there to lose.
  const Sorted order =
      race(generator, pad(chance(iota(call.graph(), range)), {0}, {1}, 0), count + 1);
  const Value deadline = slice(order.values, Window::along({count + 1}, 0, count, 1));
  return results(slice(order.positions, Window::whole({count})),
                 [&](Value p) { return -pointwise(Op::expm1, {-p * deadline}); });
}

}  // namespace

void define_sampling(Registry& registry) {
  registry.push_back({
      .name = "Randperm",
      .doc =
          "The numbers below n in a random order, and then `pad` up to `max_length`. An n beyond "
          "that counts as `max_length`.",
      .attributes = {{"max_length", Takes::integer, 1},
                     {"pad", Takes::integer, -1},
                     {"dtype", Takes::dtype, DType::i32}},
      .inputs = {{"n"}, {"generator"}},
      .assigns = {"generator"},
      .validate =
          [](const Call& call) {
            positive(call, "max_length");
            check_integer_dtype(call);
          },
      .body = drawing(permutation),
  });
  registry.push_back({
      .name = "RandomChoiceWithMask",
      .doc =
          "The int32 coordinates of `count` distinct true elements in a random order, and a mask "
          "that is false where there were too few. With a seed, each call draws alike.",
      .attributes = with_seeds({{"count", Takes::integer, 256}}),
      .inputs = {{"input_x"}, {"generator"}},
      .returns_tuple = true,
      .assigns = {"generator"},
      .validate = [](const Call& call) { positive(call, "count"); },
      .body = drawing(choose_with_mask),
  });
  const std::vector<Parameter> weights_and_count{
      {"x"}, {"num_samples", Takes::integer}, {"generator"}};
  registry.push_back({
      .name = "Multinomial",
      .doc = "For each row of `x`, int32 indices that are drawn in proportion to its weights.",
      .attributes = with_seeds(),
      .inputs = weights_and_count,
      .assigns = {"generator"},
      .body = drawing(with_replacement),
  });
  registry.push_back({
      .name = "Multinomial without replacement",
      .doc = "As Multinomial, but no index twice.",
      .inputs = weights_and_count,
      .assigns = {"generator"},
      .body = drawing(without_replacement),
  });
  registry.push_back({
      .name = "RandomCategorical",
      .doc = "For each row of `logits`, indices that are drawn by its softmax.",
      .attributes = {{"dtype", Takes::dtype, DType::i64}},
      .inputs =
          {{"logits"}, {"num_sample", Takes::integer}, {"seed", Takes::integer, 0}, {"generator"}},
      .assigns = {"generator"},
      .validate = check_integer_dtype,
      .body = drawing(from_logits),
  });
  const char* const counts =
      " Also gives how often each true and each sampled class is expected among them.";
  registry.push_back({
      .name = "UniformCandidateSampler",
      .doc = text("Draws `num_sampled` classes below `range_max`, each as likely.", counts),
      .attributes = {{"num_true", Takes::integer},
                     {"num_sampled", Takes::integer},
                     {"unique", Takes::boolean},
                     {"range_max", Takes::integer},
                     {"seed", Takes::integer, 0},
                     {"remove_accidental_hits", Takes::boolean, false}},
      .inputs = {{"true_classes"}, {"generator"}},
      .returns_tuple = true,
      .assigns = {"generator"},
      .validate = check_sampler,
      .body = drawing(uniform_candidates),
  });
  registry.push_back({
      .name = "LogUniformCandidateSampler",
      .doc = text("Draws `num_sampled` classes below `range_max`, class c in proportion to ",
                  "log((c + 2) / (c + 1)).", counts),
      .attributes = {{"num_true", Takes::integer, 1},
                     {"num_sampled", Takes::integer, 5},
                     {"unique", Takes::boolean, true},
                     {"range_max", Takes::integer, 5},
                     {"seed", Takes::integer, 0}},
      .inputs = {{"true_classes"}, {"generator"}},
      .returns_tuple = true,
      .assigns = {"generator"},
      .validate = check_sampler,
      .body = drawing(log_uniform_candidates),
  });
}

}  // namespace porcini
