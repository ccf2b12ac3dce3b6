// Operators that select elements by position.

#include <bit>

#include "operators/families.h"
#include "operators/subscript.h"

namespace porcini {
namespace {

Subscript subscript_of(const Call& call) {
  return {call, call.tensor("x"), call.get<Sequence>("index")};
}

Values set_item(const Call& call) {
  return {subscript_of(call).write(cast(call.tensor("value"), call.tensor("x").dtype()))};
}

Values slice_input(const Call& call) {
  const Value x = call.tensor("input_x");
  Tile block{call.integers("begin"), call.integers("size")};
  bool fits = rank_of(block.start) == x.rank() && rank_of(block.shape) == x.rank();
  for (int64_t axis = 0; fits && axis < x.rank(); ++axis) {
    const int64_t room = block.start[axis] < 0 ? -1 : x.shape()[axis] - block.start[axis];
    if (block.shape[axis] == -1) block.shape[axis] = room;
    fits = block.shape[axis] >= 0 && block.shape[axis] <= room;
  }
  if (!fits) {
    fail(ErrorKind::value, "'begin' is ", call["begin"], " and 'size' is ", call["size"],
         "; expected a block inside the shape ", x.shape(), '.');
  }
  return {slice(x, Window::of(block))};
}

void check_masks(const Call& call) {
  for (const char* mask :
       {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
    if (call.get<int64_t>(mask) < 0) {
      fail(ErrorKind::value, '\'', mask, "' is ", call[mask], "; expected 0 or more.");
    }
  }
  if (std::popcount(static_cast<uint64_t>(call.get<int64_t>("ellipsis_mask"))) > 1) {
    fail(ErrorKind::value, "'ellipsis_mask' is ", call["ellipsis_mask"], "; expected one bit.");
  }
}

Values strided_slice(const Call& call) {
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
  return {Subscript(call, call.tensor("input_x"), entries).read()};
}

Values gather_input(const Call& call) {
  const Value x = call.tensor("input_params");
  const int64_t axis = call.axis("axis", x.rank());
  const Value indices = cast(call.tensor("input_indices", dtypes::integers), DType::i64);
  return {gather(x, axis, select(less(indices, 0), indices + x.shape()[axis], indices))};
}

}  // namespace

void define_indexing(Registry& registry) {
  const auto mask = [](std::string_view name) { return Parameter{name, Takes::integer, 0}; };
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
      .inputs = {{"input_x"}, {"begin", Takes::integers}, {"size", Takes::integers}},
      .body = slice_input,
  });
  registry.push_back({
      .name = "StridedSlice",
      .doc = "Indexes with `begin[i]:end[i]:strides[i]` for each i. Bit i of a mask changes entry "
             "i: it opens its start, opens its end, or turns it into `...`, None or `begin[i]`.",
      .attributes = {mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"),
                     mask("new_axis_mask"), mask("shrink_axis_mask")},
      .inputs = {{"input_x"},
                 {"begin", Takes::integers},
                 {"end", Takes::integers},
                 {"strides", Takes::integers}},
      .validate = check_masks,
      .body = strided_slice,
  });
  registry.push_back({
      .name = "Gather",
      .doc = "The entries along `axis` that `input_indices` name. A negative index counts from the "
             "end, and one out of range gives zeros.",
      .deprecated_names = {"GatherV2"},
      .inputs = {{"input_params"}, {"input_indices"}, {"axis", Takes::integer}},
      .body = gather_input,
  });
}

}  // namespace porcini
