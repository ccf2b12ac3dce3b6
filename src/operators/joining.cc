// Operators that join tensors or take one apart.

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

Values stack_inputs(const Call& call) {
  const Values parts = call.tensors("input_x");
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].shape() != parts[0].shape()) {
      fail(ErrorKind::value, "'input_x[", i, "]' has shape ", parts[i].shape(),
           "; expected the first's shape ", parts[0].shape(), '.');
    }
  }
  return {stack(parts, call.axis("axis", parts[0].rank() + 1))};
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

Values split(const Call& call) {
  const Value x = call.tensor("input_x");
  const int64_t axis = call.axis("axis", x.rank());
  const int64_t count = call.get<int64_t>("output_num");
  if (x.shape()[axis] % count != 0) {
    fail(ErrorKind::value, "'input_x' has shape ", x.shape(), "; expected a multiple of ", count,
         " along axis ", axis, '.');
  }
  const int64_t length = x.shape()[axis] / count;
  Values parts;
  for (int64_t i = 0; i < count; ++i) {
    parts.push_back(slice(x, Window::along(x.shape(), axis, i * length, length)));
  }
  return parts;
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
}

}  // namespace porcini
