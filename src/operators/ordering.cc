// Operators that sort and search.

#include "primitives/ordering.h"

#include "operators/families.h"
#include "operators/indices.h"

namespace porcini {
namespace {

Values sort_input(const Call& call) {
  const Value x = call.tensor("x");
  const Order order = call.get<bool>("descending") ? Order::descending : Order::ascending;
  const auto [values, positions] = sort(x, call.axis("axis", x.rank()), order);
  return {values, positions};
}

Values top_k(const Call& call) {
  const Value x = ranked_input(call, "input_x", 1);
  const int64_t k = call.get<int64_t>("k");
  call.require("k", k >= 1 && k <= x.shape().back(),
               text("from 1 to the last extent of the shape ", x.shape()));
  const auto [values, positions] = sort(x, x.rank() - 1, Order::descending, k);
  return {values, positions};
}

Values in_top_k(const Call& call) {
  call.expect_shape("x1", {"N", "C"});
  const Value scores = widen(call.tensor("x1", dtypes::floats));
  call.expect_shape("x2", {scores.shape()[0]});
  const Value targets = expand_dims(index_input(call, "x2"), 1);
  const Value own = take_along(scores, 1, targets);
  const Value better = reduce(Op::add, cast(less(own, scores), DType::i32), {1});
  const Value is_valid = less(cast(targets, DType::u64), scores.shape()[1]) & equal(own - own, 0);
  return {squeeze(is_valid & less(cast(better, DType::i64), call.get<int64_t>("k")), {1})};
}

/// The places of the input `values` in the rows of the input `name`, or in its only row.
Value places_in(const Call& call, std::string_view name, Side side) {
  const Value sorted = ranked_input(call, name, 1);
  const Value values = call.tensor("values", {sorted.dtype()});
  if (sorted.rank() == 1) {
    return reshape(search_sorted(sorted, reshape(values, {values.size()}), side), values.shape());
  }
  std::vector<std::variant<int64_t, const char*>> pattern(sorted.shape().begin(),
                                                          sorted.shape().end());
  pattern.back() = "N";
  call.expect_shape("values", pattern);
  return search_sorted(sorted, values, side);
}

Values search(const Call& call) {
  const Value places =
      places_in(call, "sequence", call.get<bool>("right") ? Side::right : Side::left);
  return {call.get<bool>("out_int32") ? cast(places, DType::i32) : places};
}

Operator bound(std::string_view name, Side side) {
  return {
      .name = name,
      .doc = text("As SearchSorted, with `right` ", side == Side::right ? "True." : "False."),
      .attributes = {{"out_type", Takes::dtype, DType::i32}},
      .inputs = {{"sorted_x"}, {"values"}},
      .validate =
          [](const Call& call) {
            const DType dtype = call.get<DType>("out_type");
            call.require("out_type", dtype == DType::i32 || dtype == DType::i64, "int32 or int64");
          },
      .body = [side](const Call& call) -> Values {
        return {cast(places_in(call, "sorted_x", side), call.get<DType>("out_type"))};
      },
  };
}

}  // namespace

void define_ordering(Registry& registry) {
  registry.push_back({
      .name = "Sort",
      .doc = "The entries along `axis` in order, and their int32 indices. Equal ones keep their "
             "order, and NaN counts as the greatest.",
      .attributes = {{"axis", Takes::integer, -1}, {"descending", Takes::boolean, false}},
      .inputs = {{"x"}},
      .returns_tuple = true,
      .body = sort_input,
  });
  registry.push_back({
      .name = "TopK",
      .doc = "The first `k` of a descending Sort along the last axis, whatever `sorted` is.",
      .attributes = {{"sorted", Takes::boolean, true}},
      .inputs = {{"input_x"}, {"k", Takes::integer}},
      .returns_tuple = true,
      .body = top_k,
  });
  registry.push_back({
      .name = "InTopK",
      .doc = "Whether the class `x2[i]` has a finite score in `x1[i]` that fewer than `k` beat.",
      .attributes = {{"k", Takes::integer}},
      .inputs = {{"x1"}, {"x2"}},
      .body = in_top_k,
  });
  registry.push_back({
      .name = "SearchSorted",
      .doc = "Where each of `values` would go in its ascending row of `sequence`: before its "
             "equals, or after them if `right`.",
      .attributes = {{"out_int32", Takes::boolean, false}, {"right", Takes::boolean, false}},
      .inputs = {{"sequence"}, {"values"}},
      .body = search,
  });
  registry.push_back(bound("LowerBound", Side::left));
  registry.push_back(bound("UpperBound", Side::right));
}

}  // namespace porcini
