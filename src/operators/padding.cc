// Operators that extend a tensor at its edges.

#include <algorithm>

#include "operators/families.h"
#include "operators/indices.h"

namespace porcini {
namespace {

Values pad_input(const Call& call) {
  const Value x = call.tensor("input_x");
  const auto [before, after] = margins_input(call, "paddings", x.rank());
  return {pad(x, before, after, 0)};
}

Values pad_last(const Call& call) {
  const Value x = ranked_input(call, "x", 2);
  shaped_input(call, "x", splice(x.shape(), x.rank() - 1, {1}));
  Dims after(x.rank(), 0);
  after.back() = count_input(call, "pad_dim_size", 1) - 1;
  return {pad(x, Dims(x.rank(), 0), after, 0)};
}

/// How many entries at each edge are not repeated.
int64_t mirror_thickness(const Call& call) {
  return call.choice("mode", {"REFLECT", "SYMMETRIC"}) == "REFLECT" ? 1 : 0;
}

Value mirror_pad(const Call& call, Value x) {
  const auto [before, after] = margins_input(call, "paddings", x.rank());
  const int64_t edge = mirror_thickness(call);
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const int64_t widest = std::max(before[axis], after[axis]);
    const int64_t room = x.shape()[axis] - edge;
    if (widest == 0) continue;
    call.require("paddings", widest <= room, text("at most ", room, " along axis ", axis));
    const auto backwards = [&](int64_t start, int64_t count) {
      Window window = Window::along(x.shape(), axis, start, count);
      window.step[axis] = -1;
      return slice(x, window);
    };
    x = concatenate(
        {backwards(edge + before[axis] - 1, before[axis]), x, backwards(room - 1, after[axis])},
        axis);
  }
  return x;
}

Values mirror_pad_gradient(const Call& call) {
  const Shape& padded = call.tensor("dout").shape();
  const Window inside =
      within_margins(call, "paddings", margins_input(call, "paddings", rank_of(padded)), padded);
  return moved_back(call, "dout", inside.shape, mirror_pad);
}

}  // namespace

void define_padding(Registry& registry) {
  const Parameter paddings{"paddings", Takes::pairs};
  const Parameter mode{"mode", Takes::string, "REFLECT"};
  registry.push_back({
      .name = "Pad",
      .doc = "Adds `paddings[i][0]` zeros before axis i, and `paddings[i][1]` after it.",
      .attributes = {paddings},
      .inputs = {{"input_x"}},
      .body = pad_input,
  });
  registry.push_back({
      .name = "Padding",
      .doc = "Extends the last axis from 1 entry to `pad_dim_size`, with zeros.",
      .attributes = {{"pad_dim_size", Takes::integer, 8}},
      .inputs = {{"x"}},
      .validate = [](const Call& call) { count_input(call, "pad_dim_size", 1); },
      .body = pad_last,
  });
  registry.push_back({
      .name = "MirrorPad",
      .doc = "As Pad, but with the input's mirror image. 'SYMMETRIC' repeats the entry at the "
             "edge, and 'REFLECT' does not.",
      .attributes = {mode},
      .inputs = {{"input_x"}, paddings},
      .validate = mirror_thickness,
      .body = [](const Call& call) -> Values { return {mirror_pad(call, call.tensor("input_x"))}; },
  });
  registry.push_back({
      .name = "MirrorPadGrad",
      .doc = "The gradient of MirrorPad.",
      .attributes = {mode},
      .inputs = {{"dout"}, paddings},
      .validate = mirror_thickness,
      .body = mirror_pad_gradient,
  });
}

}  // namespace porcini
