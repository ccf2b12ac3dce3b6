// Operators that give a tensor's elements another shape or order.

#include <algorithm>

#include "operators/families.h"

namespace porcini {
namespace {

Value reshaped(const Call& call, Value x, std::string_view name) {
  Shape shape = call.integers(name);
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    call.require(name, std::ranges::count(shape, -1) == 0, "one -1 at most");
    check_size({x.dtype(), shape});
    const int64_t known = element_count(shape);
    call.require(name, known != 0 && x.size() % known == 0,
                 text("one that holds the ", x.size(), " elements of the shape ", x.shape()));
    *open = x.size() / known;
  }
  return reshape(x, shape);
}

Operator reshaping(std::string_view name, const char* doc, std::string_view shape) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"input_x"}, {shape, Takes::integers}},
      .body = [shape](const Call& call) -> Values {
        return {reshaped(call, call.tensor("input_x"), shape)};
      },
  };
}

Values flatten(const Call& call) {
  const Value x = call.tensor("input_x");
  if (x.rank() == 0) fail(ErrorKind::value, "'input_x' has rank 0; expected rank 1 or more.");
  return {reshape(x, {x.shape()[0], element_count(splice(x.shape(), 0, {}))})};
}

Values expand_input(const Call& call) {
  const Value x = call.tensor("input_x");
  return {expand_dims(x, call.axis("axis", x.rank() + 1))};
}

Values squeeze_input(const Call& call) {
  const Value x = call.tensor("input_x");
  Dims axes = call.axes("axis", x.rank());
  const auto is_long = [&](int64_t axis) { return x.shape()[axis] != 1; };
  if (std::ranges::any_of(axes, is_long)) {
    fail(ErrorKind::value, "'axis' is ", call["axis"], "; expected axes of extent 1 in the shape ",
         x.shape(), '.');
  }
  if (axes.empty()) {
    axes = first_axes(x.rank());
    std::erase_if(axes, is_long);
  }
  return {squeeze(x, axes)};
}

Values transpose_input(const Call& call) {
  const Value x = call.tensor("input_x");
  const Dims order = call.axes("input_perm", x.rank());
  if (rank_of(order) != x.rank()) {
    fail(ErrorKind::value, "'input_perm' is ", call["input_perm"], "; expected all ", x.rank(),
         " axes of the input.");
  }
  return {transpose(x, order)};
}

Values broadcast_input(const Call& call) {
  const Value x = call.tensor("input_x");
  Shape shape = call.integers("shape");
  for (int64_t i = 1; i <= std::min(x.rank(), rank_of(shape)); ++i) {
    if (shape.end()[-i] == -1) shape.end()[-i] = x.shape().end()[-i];
  }
  return {broadcast_to(x, shape)};
}

Values mesh_grid(const Call& call) {
  const Values vectors = call.tensors("inputs");
  Dims axes = first_axes(std::ssize(vectors));
  if (call.choice("indexing", {"xy", "ij"}) == "xy" && axes.size() > 1) std::swap(axes[0], axes[1]);
  Shape shape;
  for (const int64_t axis : axes) {
    call.require("inputs", vectors[axis].rank() <= 1, "vectors");
    shape.push_back(vectors[axis].size());
  }
  Values grids;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Shape own = splice(Shape(axes.size(), 1), axes[i], {vectors[i].size()});
    grids.push_back(broadcast_to(reshape(vectors[i], own), shape));
  }
  return grids;
}

Values tile(const Call& call) {
  const Value x = call.tensor("input_x");
  Dims multiples = call.integers("multiples");
  Shape shape = x.shape();
  const size_t rank = std::max(shape.size(), multiples.size());
  multiples.insert(multiples.begin(), rank - multiples.size(), 1);
  shape.insert(shape.begin(), rank - shape.size(), 1);

  // Each axis gets one of extent 1 before it, which is broadcast and then merged with it.
  Shape spaced;
  Shape repeated;
  for (size_t axis = 0; axis < rank; ++axis) {
    spaced.insert(spaced.end(), {1, shape[axis]});
    repeated.insert(repeated.end(), {multiples[axis], shape[axis]});
  }
  if (std::ranges::any_of(multiples, [](int64_t count) { return count < 0; })) {
    fail(ErrorKind::value, "'multiples' is ", call["multiples"], "; expected none below zero.");
  }
  const Value copies = broadcast_to(reshape(x, spaced), repeated);
  for (size_t axis = 0; axis < rank; ++axis) shape[axis] *= multiples[axis];
  return {reshape(copies, shape)};
}

Values reverse(const Call& call) {
  const Value x = call.tensor("input_x");
  Window window = Window::whole(x.shape());
  for (const int64_t axis : call.axes("axis", x.rank())) {
    window.start[axis] = x.shape()[axis] - 1;
    window.step[axis] = -1;
  }
  return {slice(x, window)};
}

}  // namespace

void define_shapes(Registry& registry) {
  registry.push_back(reshaping("Reshape",
                               "The same elements in row-major order, in `input_shape`. One extent "
                               "may be -1, for whatever fits.",
                               "input_shape"));
  registry.push_back(reshaping("TransShape", "As Reshape.", "out_shape"));
  registry.push_back(
      reshaping("FlattenGrad", "The gradient of Flatten, which is a Reshape.", "shape"));
  registry.push_back({
      .name = "Flatten",
      .doc = "Merges every axis but the first into one.",
      .inputs = {{"input_x"}},
      .body = flatten,
  });
  registry.push_back({
      .name = "ExpandDims",
      .doc = "Adds an axis of extent 1, placed at `axis`.",
      .inputs = {{"input_x"}, {"axis", Takes::integer}},
      .body = expand_input,
  });
  registry.push_back({
      .name = "Squeeze",
      .doc = "Drops `axis`, or every axis of extent 1 if that is empty.",
      .attributes = {{"axis", Takes::integer | Takes::integers, Sequence{}}},
      .inputs = {{"input_x"}},
      .body = squeeze_input,
  });
  registry.push_back({
      .name = "Transpose",
      .doc = "Reorders the axes: the result's axis i is the input's `input_perm[i]`.",
      .inputs = {{"input_x"}, {"input_perm", Takes::integers}},
      .body = transpose_input,
  });
  registry.push_back({
      .name = "BroadcastTo",
      .doc = "Repeats the input up to `shape`, as NumPy does. An extent of -1 keeps the input's.",
      .attributes = {{"shape", Takes::integers}},
      .inputs = {{"input_x"}},
      .body = broadcast_input,
  });
  registry.push_back({
      .name = "Tile",
      .doc = "Repeats the whole input `multiples[i]` times along axis i, as NumPy's `tile` does.",
      .inputs = {{"input_x"}, {"multiples", Takes::integers}},
      .body = tile,
  });
  registry.push_back({
      .name = "ReverseV2",
      .doc = "Reverses the order of the entries along each of `axis`.",
      .attributes = {{"axis", Takes::integers}},
      .inputs = {{"input_x"}},
      .body = reverse,
  });
  registry.push_back({
      .name = "DynamicBroadcastTo",
      .doc = "As BroadcastTo, with the shape as an input.",
      .inputs = {{"input_x"}, {"shape", Takes::integers}},
      .body = broadcast_input,
  });
  registry.push_back({
      .name = "Meshgrid",
      .doc = "Each vector, repeated along the axes of all the others. With 'xy', the first two "
             "axes change places.",
      .attributes = {{"indexing", Takes::string, "xy"}},
      .inputs = {{"inputs", Takes::tensors}},
      .returns_tuple = true,
      .validate =
          [](const Call& call) {
            call.choice("indexing", {"xy", "ij"});
          },
      .body = mesh_grid,
  });
}

}  // namespace porcini
