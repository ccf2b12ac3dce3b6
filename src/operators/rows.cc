// Arithmetic on chosen entries along one axis.

#include <algorithm>

#include "operators/families.h"

namespace porcini {
namespace {

using Change = Value (*)(Value x, int64_t axis, Value indices, Value entries);

Value added(Value x, int64_t axis, Value indices, Value entries) {
  return scatter(x, axis, indices, entries, Op::add);
}

Value subtracted(Value x, int64_t axis, Value indices, Value entries) {
  return added(x, axis, indices, -entries);
}

Value replaced(Value x, int64_t axis, Value indices, Value entries) {
  return scatter(x, axis, indices, entries);
}

Value entries_for(const Call& call, std::string_view name, Value x, int64_t axis, int64_t count) {
  const Value entries = call.tensor(name, {x.dtype()});
  const Shape shape = splice(x.shape(), axis, {count});
  call.require(name, entries.shape() == shape, text(shape));
  return entries;
}

Operator of_fixed_rows(std::string_view name, const char* doc, std::string_view rows,
                       Change change) {
  return {
      .name = name,
      .doc = std::string(doc) + " Despite the name, `x` itself stays as it is.",
      .attributes = {{"indices", Takes::integer | Takes::integers}},
      .inputs = {{"x"}, {rows}},
      .body = [=](const Call& call) -> Values {
        const Value x = call.tensor("x", dtypes::numbers);
        call.require("x", x.rank() >= 1, "rank 1 or more");
        const Dims indices = call.integers("indices");
        const int64_t extent = x.shape()[0];
        const auto is_row = [&](int64_t index) { return index >= 0 && index < extent; };
        call.require("indices", std::ranges::all_of(indices, is_row),
                     text("rows from 0 to ", extent - 1));
        const Value entries = entries_for(call, rows, x, 0, std::ssize(indices));
        Values numbers;
        for (const int64_t index : indices)
          numbers.push_back(number(call.graph(), index, DType::i64));
        return {indices.empty() ? x : change(x, 0, stack(numbers, 0), entries)};
      },
  };
}

Values add_at_indices(const Call& call) {
  const Value x = call.tensor("x", dtypes::numbers);
  const int64_t axis = call.axis("axis", x.rank());
  const Value indices = call.tensor("indices", dtypes::integers);
  call.expect_shape("indices", {"N"});
  const Value sum = added(x, axis, indices, entries_for(call, "y", x, axis, indices.size()));
  return {sum, sum};
}

}  // namespace

void define_rows(Registry& registry) {
  registry.push_back(of_fixed_rows("InplaceAdd", "`x` with `input_v` added to its rows `indices`.",
                                   "input_v", added));
  registry.push_back(of_fixed_rows(
      "InplaceSub", "`x` with `input_v` taken from its rows `indices`.", "input_v", subtracted));
  registry.push_back(of_fixed_rows("InplaceUpdate", "`x` with `v` in place of its rows `indices`.",
                                   "v", replaced));
  registry.push_back({
      .name = "IndexAdd",
      .doc = "Adds each entry of `y` along `axis` to the entry of `x` that `indices` names, and "
             "returns the new `x`. An index out of range is skipped.",
      .attributes = {{"axis", Takes::integer},
                     {"use_lock", Takes::boolean, true},
                     {"check_index_bound", Takes::boolean, true}},
      .inputs = {{"x"}, {"indices"}, {"y"}},
      .assigns = {"x"},
      .body = add_at_indices,
  });
}

}  // namespace porcini
