// Operators that select elements by position.

#include <array>
#include <bit>

#include "operators/families.h"
#include "operators/indices.h"
#include "operators/subscript.h"

namespace porcini {
namespace {

Subscript subscript_of(const Call& call) {
  return {call, call.tensor("x"), call.get<Sequence>("index")};
}

Values set_item(const Call& call) {
  return {subscript_of(call).write(cast(call.tensor("value"), call.tensor("x").dtype()))};
}

Window block_of(const Call& call, const Shape& shape) {
  Tile block{call.integers("begin"), call.integers("size")};
  bool fits = rank_of(block.start) == rank_of(shape) && rank_of(block.shape) == rank_of(shape);
  for (int64_t axis = 0; fits && axis < rank_of(shape); ++axis) {
    const int64_t room = block.start[axis] < 0 ? -1 : shape[axis] - block.start[axis];
    if (block.shape[axis] == -1) block.shape[axis] = room;
    fits = block.shape[axis] >= 0 && block.shape[axis] <= room;
  }
  if (!fits) {
    fail(ErrorKind::value, "'begin' is ", call["begin"], " and 'size' is ", call["size"],
         "; expected a block inside the shape ", shape, '.');
  }
  return Window::of(block);
}

constexpr std::array mask_names{"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                                "shrink_axis_mask"};

void check_masks(const Call& call) {
  for (const char* mask : mask_names) count_input(call, mask);
  if (std::popcount(static_cast<uint64_t>(call.get<int64_t>("ellipsis_mask"))) > 1) {
    fail(ErrorKind::value, "'ellipsis_mask' is ", call["ellipsis_mask"], "; expected one bit.");
  }
}

Subscript strided_subscript(const Call& call, Value x) {
  const Dims begin = call.integers("begin");
  const Dims end = call.integers("end");
  const Dims strides = call.integers("strides");
  if (begin.size() != end.size() || begin.size() != strides.size()) {
    fail(ErrorKind::value, "'begin', 'end' and 'strides' are ", begin, ", ", end, " and ", strides,
         "; expected equal lengths.");
  }
  Sequence entries;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto in = [&](const char* mask) {
      return i < 63 && (call.get<int64_t>(mask) >> i & 1) != 0;
    };
    const auto unless = [&](const char* mask, int64_t bound) {
      return in(mask) ? std::nullopt : std::optional(bound);
    };
    if (in("ellipsis_mask")) {
      entries.emplace_back(Ellipsis{});
    } else if (in("new_axis_mask")) {
      entries.emplace_back(std::monostate{});
    } else if (in("shrink_axis_mask")) {
      entries.emplace_back(begin[i]);
    } else {
      entries.emplace_back(
          SliceIndex{unless("begin_mask", begin[i]), unless("end_mask", end[i]), strides[i]});
    }
  }
  return {call, x, entries};
}

}  // namespace

void define_indexing(Registry& registry) {
  std::vector<Parameter> masks;
  masks.reserve(std::size(mask_names));
  for (const char* name : mask_names) masks.push_back({name, Takes::integer, 0});
  const Parameter begin{"begin", Takes::integers};
  const Parameter end{"end", Takes::integers};
  const Parameter strides{"strides", Takes::integers};
  registry.push_back({
      .name = "Tensor.__getitem__",
      .doc = "x[index].",
      .inputs = {{"x"}, {"index", Takes::subscript}},
      .body = [](const Call& call) -> Values { return {subscript_of(call).read()}; },
  });
  registry.push_back({
      .name = "Tensor.__setitem__",
      .doc = "x[index] = value.",
      .inputs = {{"x"}, {"index", Takes::subscript}, {"value", tensor_or_number}},
      .assigns = {"x"},
      .assigns_in_place = true,
      .body = set_item,
  });
  registry.push_back({
      .name = "Slice",
      .doc = "The block of shape `size` that starts at `begin`. A size of -1 reaches to the end.",
      .inputs = {{"input_x"}, begin, {"size", Takes::integers}},
      .body = [](const Call& call) -> Values {
        const Value x = call.tensor("input_x");
        return {slice(x, block_of(call, x.shape()))};
      },
  });
  registry.push_back({
      .name = "StridedSlice",
      .doc = "Indexes with `begin[i]:end[i]:strides[i]` for each i. Bit i of a mask changes entry "
             "i: it opens its start, opens its end, or turns it into `...`, None or `begin[i]`.",
      .attributes = masks,
      .inputs = {{"input_x"}, begin, end, strides},
      .validate = check_masks,
      .body = [](const Call& call) -> Values {
        return {strided_subscript(call, call.tensor("input_x")).read()};
      },
  });
  registry.push_back({
      .name = "SliceGrad",
      .doc = "The gradient of Slice.",
      .inputs = {{"dy"}, {"x"}, begin, {"size", Takes::integers}},
      .body = [](const Call& call) -> Values {
        const Value dy = call.tensor("dy");
        const Value zeros = full(call.graph(), {dy.dtype(), call.tensor("x").shape()}, 0);
        const Window window = block_of(call, zeros.shape());
        return {update_slice(zeros, window, shaped_input(call, "dy", window.shape))};
      },
  });
  registry.push_back({
      .name = "StridedSliceGrad",
      .doc = "The gradient of StridedSlice, for an input of the shape `shapex`.",
      .attributes = masks,
      .inputs = {{"dy"}, {"shapex", Takes::integers}, begin, end, strides},
      .validate = check_masks,
      .body = [](const Call& call) -> Values {
        const Value dy = call.tensor("dy");
        const Value zeros = full(call.graph(), {dy.dtype(), call.integers("shapex")}, 0);
        return {strided_subscript(call, zeros).write(dy)};
      },
  });
  registry.push_back({
      .name = "TensorCopySlices",
      .doc = "A copy of `x` with `value` where StridedSlice would have found it.",
      .attributes = masks,
      .inputs = {{"x"}, {"value"}, begin, end, strides},
      .validate = check_masks,
      .body = [](const Call& call) -> Values {
        const Value x = call.tensor("x");
        return {strided_subscript(call, x).write(call.tensor("value", {x.dtype()}))};
      },
  });
}

}  // namespace porcini
