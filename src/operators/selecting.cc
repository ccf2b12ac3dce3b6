// Operators whose results have a size that depends on the data. Those here are told that size, or
// pad their results and give it; the classes in ops/operations/_dynamic.py read it in Python.

#include "operators/families.h"
#include "operators/indices.h"
#include "primitives/ordering.h"
#include "primitives/scan.h"

namespace porcini {
namespace {

/// Undoes `flat_index`.
Values unravel(Value flat, const Shape& shape) {
  Values coordinates(shape.size(), flat);
  for (size_t axis = shape.size(); axis-- > 1;) {
    coordinates[axis - 1] = coordinates[axis] / shape[axis];
    coordinates[axis] = coordinates[axis] - coordinates[axis - 1] * shape[axis];
  }
  return coordinates;
}

Values count_nonzero(const Call& call) {
  const Value mask = cast(call.tensor("x"), DType::boolean);
  return {sum_to(cast(mask, counting_dtype(mask.size())), {})};
}

Values nonzero(const Call& call) {
  const Value x = ranked_input(call, "x", 1);
  const Value found = true_positions(cast(x, DType::boolean), count_input(call, "count"));
  return {stack(unravel(found, x.shape()), call.get<bool>("transpose") ? 0 : 1)};
}

Values masked_fill(const Call& call) {
  const Value x = call.tensor("input");
  return {select(call.tensor("mask", dtypes::booleans), cast(call.tensor("value"), x.dtype()), x)};
}

/// The equal elements of a vector, in groups that are numbered from 0.
struct Groups {
  /// The group of each element.
  Value numbers;
  /// The same for the first element of each group, and -1 for the others.
  Value firsts;
  Value count;

  Value distinct(Value x, Value padding) const {
    return scatter(broadcast_to(cast(padding, x.dtype()), x.shape()), 0, firsts, x);
  }
};

/// Numbers them by their values if `ascending`, and otherwise as they first appear.
Groups group_equals(Value x, bool ascending) {
  const auto [sorted, origins] = sort(stop_gradient(x), 0, Order::ascending);
  const Value steps = cast(iota(x.graph(), x.size()), DType::i32);
  const auto unsorted = [&, &origins = origins](Value each) {
    return scatter(zeros_like(each), 0, origins, each);
  };
  const auto numbered = [](Value starts) {
    return cumulative(Op::add, cast(starts, DType::i32), 0) - 1;
  };
  const Value starts = not_equal(sorted, preceding(sorted, 0, false, 0)) | equal(steps, 0);
  // The sort is stable, so each run starts with the element that appears first.
  const Value run_start = cumulative(Op::maximum, select(starts, steps, 0), 0);
  const Value leader = unsorted(gather(origins, 0, run_start));
  const Value is_first = equal(leader, steps);
  const Value numbers =
      ascending ? unsorted(numbered(starts)) : gather(numbered(is_first), 0, leader);
  return {numbers, select(is_first, numbers, -1), sum_to(cast(starts, DType::i32), {})};
}

Values unique(const Call& call, bool ascending) {
  call.expect_shape("x", {"N"});
  const Value x = call.tensor("x");
  const Groups groups = group_equals(x, ascending);
  return {groups.distinct(x, call.tensor("pad_num")),
          stop_gradient(cast(groups.numbers, x.dtype() == DType::i64 ? DType::i64 : DType::i32)),
          groups.count};
}

Values coalesce(const Call& call) {
  const Shape shape = call.integers("x_shape");
  call.require("x_shape", !shape.empty(), "one extent or more");
  call.expect_shape("x_values", {"N"});
  const Value values = call.tensor("x_values");
  check_size({values.dtype(), shape});
  call.expect_shape("x_indices", {rank_of(shape), values.size()});
  const Value flat = flat_index(unstack(index_input(call, "x_indices"), 0), shape);
  const Groups groups = group_equals(flat, true);
  const Value indices = call.tensor("x_indices");
  return {scatter(zeros_like(indices), 1, groups.firsts, indices),
          scatter(zeros_like(values), 0, groups.numbers, values, Op::add), groups.count};
}

Values stitch(const Call& call) {
  const Values indices = call.tensors("indices");
  const Values data = call.tensors("data");
  call.require("data", data.size() == indices.size(), "a tensor for each of 'indices'");
  Shape shape = data[0].shape();
  shape.erase(shape.begin(), shape.begin() + std::min(indices[0].rank(), data[0].rank()));
  shape.insert(shape.begin(), count_input(call, "count"));
  Value whole = full(call.graph(), {data[0].dtype(), shape}, 0);
  for (size_t i = 0; i < data.size(); ++i) {
    const Shape expected = splice(shape, 0, indices[i].shape());
    if (data[i].shape() != expected) {
      fail(ErrorKind::value, "'data[", i, "]' has shape ", data[i].shape(), "; expected ", expected,
           '.');
    }
    whole = scatter(whole, 0, indices[i], data[i]);
  }
  return {whole};
}

/// `start`, `limit` and `delta`, of one dtype, as scalars that hold them exactly.
Values range_inputs(const Call& call) {
  const DType dtype = call.tensor("start", dtypes::reals).dtype();
  Values scalars;
  for (const char* name : {"start", "limit", "delta"}) {
    call.require(name, call.tensor(name, {dtype}).size() == 1, "one element");
    scalars.push_back(cast(reshape(call.tensor(name), {}),
                           dtypes::floats.has(dtype) ? widened(dtype) : DType::i64));
  }
  return scalars;
}

Values range_length(const Call& call) {
  const Values x = range_inputs(call);
  const DType dtype = dtypes::floats.has(x[0].dtype()) ? x[0].dtype() : DType::f64;
  const Value steps = cast(x[1] - x[0], dtype) / cast(x[2], dtype);
  const Value arrives = less_equal(0, steps) & not_equal(x[2], 0);
  return {select(arrives, cast(pointwise(Op::ceil, {steps}), DType::i64), -1)};
}

Values range(const Call& call) {
  const Values x = range_inputs(call);
  const Value steps = cast(iota(call.graph(), count_input(call, "count")), x[0].dtype());
  return {cast(x[0] + steps * x[2], call.tensor("start").dtype())};
}

}  // namespace

void define_selecting(Registry& registry) {
  const Parameter count{"count", Takes::integer};
  registry.push_back({
      .name = "MaskedFill",
      .doc = "`value` where `mask` is true, and `input` elsewhere. They broadcast together.",
      .inputs = {{"input"}, {"mask"}, {"value", tensor_or_number}},
      .body = masked_fill,
  });
  registry.push_back({
      .name = "NonZero.count",
      .doc = "How many elements are not zero.",
      .inputs = {{"x"}},
      .body = count_nonzero,
  });
  registry.push_back({
      .name = "NonZero.counted",
      .doc = "The int64 coordinates of the `count` elements that are not zero.",
      .attributes = {{"transpose", Takes::boolean}},
      .inputs = {{"x"}, count},
      .body = nonzero,
  });
  registry.push_back({
      .name = "UniqueWithPad",
      .doc = "The distinct elements of a vector as they first appear, followed by `pad_num` up to "
             "its length; and the index of each element among those.",
      .inputs = {{"x"}, {"pad_num", tensor_or_number}},
      .returns_tuple = true,
      .body = [](const Call& call) -> Values {
        const Values results = unique(call, false);
        return {results[0], results[1]};
      },
  });
  registry.push_back({
      .name = "Unique.padded",
      .doc = "The results of UniqueWithPad, and the number of distinct elements.",
      .attributes = {{"ascending", Takes::boolean}},
      .inputs = {{"x"}, {"pad_num", Takes::number}},
      .returns_tuple = true,
      .body = [](const Call& call) { return unique(call, call.get<bool>("ascending")); },
  });
  registry.push_back({
      .name = "Coalesce.padded",
      .doc = "The distinct columns of `x_indices` in order, their summed values, and their number.",
      .inputs = {{"x_indices"}, {"x_values"}, {"x_shape", Takes::integers}},
      .returns_tuple = true,
      .body = coalesce,
  });
  registry.push_back({
      .name = "DynamicStitch.counted",
      .doc = "`count` rows, of which the rows `indices[i]` are `data[i]`.",
      .inputs = {{"indices", Takes::tensors}, {"data", Takes::tensors}, count},
      .body = stitch,
  });
  registry.push_back({
      .name = "Range.count",
      .doc = "How many steps of `delta` from `start` reach `limit`, or -1 if none do.",
      .inputs = {{"start"}, {"limit"}, {"delta"}},
      .body = range_length,
  });
  registry.push_back({
      .name = "Range.counted",
      .doc = "`count` numbers from `start`, `delta` apart.",
      .inputs = {{"start"}, {"limit"}, {"delta"}, count},
      .body = range,
  });
}

}  // namespace porcini
