// Operators that join tensors or take one apart.

#include <algorithm>

#include "operators/families.h"

namespace porcini {
namespace {

Values concat(const Call& call) {
  const Values parts = call.tensors("input_x");
  const Shape& first = parts[0].shape();
  const int64_t axis = call.axis("axis", rank_of(first));
  for (size_t i = 1; i < parts.size(); ++i) {
    const Shape& shape = parts[i].shape();
    const bool same_rank = shape.size() == first.size();
    if (!same_rank || splice(shape, axis, {}) != splice(first, axis, {})) {
      fail(same_rank ? ErrorKind::runtime : ErrorKind::value, "'input_x[", i, "]' has shape ",
           shape, "; expected the first's shape ", first, " on every axis but ", axis, '.');
    }
  }
  return {concatenate(parts, axis)};
}

Values alike(const Call& call, std::string_view name) {
  Values parts = call.tensors(name);
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].shape() != parts[0].shape()) {
      fail(ErrorKind::value, '\'', name, '[', i, "]' has shape ", parts[i].shape(),
           "; expected the first's shape ", parts[0].shape(), '.');
    }
  }
  return parts;
}

Values stack_inputs(const Call& call) {
  const Values parts = alike(call, "input_x");
  return {stack(parts, call.axis("axis", parts[0].rank() + 1))};
}

Values concat_rows(const Call& call) {
  const Values parts = alike(call, "values");
  call.require("values", parts[0].rank() > 0 && parts[0].shape()[0] == 1, "tensors of one row");
  return {concatenate(parts, 0)};
}

Values roll(const Call& call) {
  Value x = call.tensor("input_x");
  const Dims shifts = call.integers("shift");
  const Dims axes = call.integers("axis");
  call.require("shift", shifts.size() == axes.size(), "one for each of 'axis'");
  call.axes("axis", x.rank(), Call::Repeats::drop);
  for (size_t i = 0; i < axes.size() && x.size() > 0; ++i) {
    const int64_t axis = (axes[i] + x.rank()) % x.rank();
    const int64_t extent = x.shape()[axis];
    const int64_t tail = (shifts[i] % extent + extent) % extent;
    x = concatenate({slice(x, Window::along(x.shape(), axis, extent - tail, tail)),
                     slice(x, Window::along(x.shape(), axis, 0, extent - tail))},
                    axis);
  }
  return {x};
}

/// Each result costs a Python object and a few nodes, so their number is bounded.
void check_result_count(int64_t count) {
  constexpr int64_t limit = 1 << 20;
  if (count < 1 || count > limit) {
    fail(ErrorKind::value, "that gives ", count, " tensors; expected from 1 to ", limit, '.');
  }
}

Values unstack_input(const Call& call) {
  const Value x = call.tensor("input_x");
  const int64_t axis = call.axis("axis", x.rank());
  blaming(text("axis ", axis, " of the shape ", x.shape()),
          [&] { check_result_count(x.shape()[axis]); });
  return unstack(x, axis);
}

Values cut_into(Value x, int64_t axis, const Dims& lengths) {
  Values parts;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    parts.push_back(slice(x, Window::along(x.shape(), axis, start, length)));
    start += length;
  }
  return parts;
}

Values split(const Call& call) {
  const Value x = call.tensor("input_x");
  const int64_t axis = call.axis("axis", x.rank());
  const int64_t count = call.get<int64_t>("output_num");
  if (x.shape()[axis] % count != 0) {
    fail(ErrorKind::value, "'input_x' has shape ", x.shape(), "; expected a multiple of ", count,
         " along axis ", axis, '.');
  }
  return cut_into(x, axis, Dims(count, x.shape()[axis] / count));
}

void check_sizes(const Call& call) {
  const Dims sizes = call.integers("size_splits");
  blaming("'size_splits'", [&] { check_result_count(rank_of(sizes)); });
  call.require("num_split", call.get<int64_t>("num_split") == rank_of(sizes),
               "the length of 'size_splits'");
  call.require("size_splits", std::ranges::min(sizes) >= -1 && std::ranges::count(sizes, -1) <= 1,
               "none below 0 but for one -1");
}

Values split_unevenly(const Call& call) {
  const Value x = call.tensor("input_x");
  const int64_t axis = call.axis("split_dim", x.rank());
  Dims sizes = call.integers("size_splits");
  int64_t rest = x.shape()[axis];
  for (const int64_t size : sizes) {
    if (size > 0 && rest >= 0) rest -= size;
  }
  const auto open = std::ranges::find(sizes, -1);
  call.require("size_splits", open == sizes.end() ? rest == 0 : rest >= 0,
               text("sizes that add up to ", x.shape()[axis]));
  if (open != sizes.end()) *open = rest;
  return cut_into(x, axis, sizes);
}

}  // namespace

void define_joining(Registry& registry) {
  const Parameter axis{"axis", Takes::integer, 0};
  registry.push_back({
      .name = "Concat",
      .doc = "Joins tensors of one dtype along `axis`. They agree on every other axis.",
      .attributes = {axis},
      .inputs = {{"input_x", Takes::tensors}},
      .body = concat,
  });
  registry.push_back({
      .name = "Stack",
      .doc = "Joins tensors of one dtype and shape along a new axis, placed at `axis`.",
      .deprecated_names = {"Pack"},
      .attributes = {axis},
      .inputs = {{"input_x", Takes::tensors}},
      .body = stack_inputs,
  });
  registry.push_back({
      .name = "Unstack",
      .doc = "The entries along `axis`, each without that axis.",
      .deprecated_names = {"Unpack"},
      .attributes = {axis},
      .inputs = {{"input_x"}},
      .returns_tuple = true,
      .body = unstack_input,
  });
  registry.push_back({
      .name = "Split",
      .doc = "Cuts `axis` into `output_num` equal parts.",
      .attributes = {axis, {"output_num", Takes::integer, 1}},
      .inputs = {{"input_x"}},
      .returns_tuple = true,
      .validate =
          [](const Call& call) {
            blaming("'output_num'", [&] { check_result_count(call.get<int64_t>("output_num")); });
          },
      .body = split,
  });
  registry.push_back({
      .name = "SplitV",
      .doc = "Cuts the axis `split_dim` into parts of `size_splits`. One may be -1, for the rest.",
      .attributes = {{"size_splits", Takes::integers},
                     {"split_dim", Takes::integer},
                     {"num_split", Takes::integer}},
      .inputs = {{"input_x"}},
      .returns_tuple = true,
      .validate = check_sizes,
      .body = split_unevenly,
  });
  registry.push_back({
      .name = "ParallelConcat",
      .doc = "Joins tensors of one dtype and shape, with one row each, along the first axis.",
      .inputs = {{"values", Takes::tensors}},
      .body = concat_rows,
  });
  registry.push_back({
      .name = "Roll",
      .doc = "Moves the entries along each of `axis` on by its `shift`, and those that leave the "
             "end to the start.",
      .attributes = {{"shift", Takes::integer | Takes::integers},
                     {"axis", Takes::integer | Takes::integers}},
      .inputs = {{"input_x"}},
      .body = roll,
  });
}

}  // namespace porcini
