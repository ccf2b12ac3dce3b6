// Operators that move blocks of pixels to the channels or to the batch, and back. The layout is
// (N, C, ...). A pixel's place in its block becomes the outer part of the axis that it joins.

#include <algorithm>

#include "operators/families.h"
#include "operators/images.h"
#include "operators/indices.h"

namespace porcini {
namespace {

constexpr int64_t batch_axis = 0;
constexpr int64_t channel_axis = 1;

/// A tensor with each of its last axes split into blocks and the places in one, and the order of
/// axes that brings all the places in front of `axis`.
struct Blocking {
  Blocking(const Shape& coarse, const Dims& block, int64_t axis) {
    const int64_t lead = rank_of(coarse) - rank_of(block);
    split.assign(coarse.begin(), coarse.begin() + lead);
    order = first_axes(lead);
    for (int64_t i = 0; i < rank_of(block); ++i) {
      split.insert(split.end(), {coarse[lead + i], block[i]});
      order.push_back(lead + 2 * i);
      order.insert(order.begin() + axis + i, lead + 2 * i + 1);
    }
  }

  Shape split;
  Dims order;
};

void expect_multiple(Value x, int64_t axis, int64_t factor) {
  if (x.shape()[axis] % factor != 0) {
    fail(ErrorKind::value, "axis ", axis, " has ", x.shape()[axis],
         " entries, with any padding; expected a multiple of ", factor, '.');
  }
}

Value fold_blocks(Value x, const Dims& block, int64_t axis) {
  Shape shape = x.shape();
  for (int64_t i = 1; i <= rank_of(block); ++i) {
    expect_multiple(x, x.rank() - i, block.end()[-i]);
    shape.end()[-i] /= block.end()[-i];
  }
  const Blocking blocking(shape, block, axis);
  const Value moved = transpose(reshape(x, blocking.split), blocking.order);
  shape[axis] *= element_count(block);
  return reshape(moved, shape);
}

Value unfold_blocks(Value x, const Dims& block, int64_t axis) {
  expect_multiple(x, axis, element_count(block));
  Shape shape = x.shape();
  shape[axis] /= element_count(block);
  const Blocking blocking(shape, block, axis);
  const Value moved =
      transpose(reshape(x, pick(blocking.split, blocking.order)), inverse(blocking.order));
  for (int64_t i = 1; i <= rank_of(block); ++i) shape.end()[-i] *= block.end()[-i];
  return reshape(moved, shape);
}

/// One int stands for `count` of them.
Dims block_input(const Call& call, std::string_view name, int64_t count) {
  const auto* one = call[name].as<int64_t>();
  Dims block = one != nullptr ? Dims(count, *one) : call.integers(name);
  call.require(name, std::ranges::all_of(block, [](int64_t size) { return size >= 1; }),
               "sizes of 1 or more");
  check_size({DType::boolean, block});
  return block;
}

Operator with_depth(std::string_view name, const char* doc,
                    Value (*move)(Value, const Dims&, int64_t)) {
  return {
      .name = name,
      .doc = doc,
      .attributes = {{"block_size", Takes::integer}},
      .inputs = {{"x"}},
      .validate = [](const Call& call) { count_input(call, "block_size", 2); },
      .body = [move](const Call& call) -> Values {
        call.expect_shape("x", {"N", "C", "H", "W"});
        return {move(call.tensor("x"), block_input(call, "block_size", 2), channel_axis)};
      },
  };
}

/// With `paddings` it folds the blocks, and with `crops` it unfolds them.
Operator with_batch(std::string_view name, const char* doc, const Parameter& size,
                    std::string_view edges) {
  const auto settings = [size = size.name, edges](const Call& call) {
    Dims block = block_input(call, size, std::ssize(call.get<Sequence>(edges)));
    Margins margins = margins_input(call, edges, rank_of(block));
    return std::pair(std::move(block), std::move(margins));
  };
  return {
      .name = name,
      .doc = doc,
      .attributes = {size, {edges, Takes::pairs}},
      .inputs = {{"input_x"}},
      .validate = settings,
      .body = [settings, edges](const Call& call) -> Values {
        auto [block, margins] = settings(call);
        const Value x = ranked_input(call, "input_x", rank_of(block) + 1);
        auto& [before, after] = margins;
        for (Dims* side : {&before, &after})
          side->insert(side->begin(), x.rank() - side->size(), 0);
        if (edges == "paddings") return {fold_blocks(pad(x, before, after, 0), block, batch_axis)};
        const Value whole = unfold_blocks(x, block, batch_axis);
        return {slice(whole, within_margins(call, edges, margins, whole.shape()))};
      },
  };
}

/// `rates` names the attribute that gives the dilation, if there is one.
Operator patches(std::string_view name, int64_t rank, std::string_view size,
                 std::string_view rates) {
  const auto sliding_of = [=](const Call& call) {
    call.choice("padding", {"valid", "same"});
    Sliding sliding = Sliding::plain(extents(call, size, rank), extents(call, "strides", rank));
    if (!rates.empty()) sliding.dilation = extents(call, rates, rank);
    return sliding;
  };
  const Takes each_axis = Takes::integer | Takes::integers;
  std::vector<Parameter> attributes{{size, each_axis}, {"strides", each_axis}};
  if (!rates.empty()) attributes.push_back({rates, each_axis});
  attributes.push_back({"padding", Takes::string, "valid"});
  return {
      .name = name,
      .doc = text("Moves what a window sees at each of its places along the last ", rank,
                  " axes to the channels. `padding` is 'valid', or 'same' for zeros."),
      .attributes = attributes,
      .inputs = {{"input_x"}},
      .validate = sliding_of,
      .body = [=](const Call& call) -> Values {
        const Value x = image(call, "input_x", rank, dtypes::all);
        Sliding sliding = sliding_of(call);
        if (call.choice("padding", {"valid", "same"}) == "same") pad_to_same(x.shape(), sliding);
        const Value seen = windows(x, sliding);
        Dims order = first_axes(seen.rank());
        std::rotate(order.begin() + channel_axis, order.end() - rank, order.end());
        Shape shape(seen.shape().begin(), seen.shape().end() - rank);
        shape[channel_axis] *= element_count(sliding.size);
        return {reshape(transpose(seen, order), shape)};
      },
  };
}

}  // namespace

void define_blocks(Registry& registry) {
  const Parameter square{"block_size", Takes::integer};
  const Parameter any{"block_shape", Takes::integer | Takes::integers};
  registry.push_back(with_depth(
      "SpaceToDepth", "Moves each square of `block_size` pixels to the channels.", fold_blocks));
  registry.push_back(with_depth("DepthToSpace", "Undoes SpaceToDepth.", unfold_blocks));
  registry.push_back(with_batch(
      "SpaceToBatch", "Pads the image, and moves each square of `block_size` pixels to the batch.",
      square, "paddings"));
  registry.push_back(with_batch("BatchToSpace", "Undoes SpaceToBatch.", square, "crops"));
  registry.push_back(with_batch("SpaceToBatchND",
                                "As SpaceToBatch, with `block_shape` over the last axes.", any,
                                "paddings"));
  registry.push_back(with_batch("BatchToSpaceND", "Undoes SpaceToBatchND.", any, "crops"));
  registry.push_back(patches("ExtractImagePatches", 2, "ksizes", "rates"));
  registry.push_back(patches("ExtractVolumePatches", 3, "kernel_size", ""));
}

}  // namespace porcini
