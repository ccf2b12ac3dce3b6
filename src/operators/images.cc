#include "operators/images.h"

#include <algorithm>

#include "core/error.h"

namespace porcini {
namespace {

bool all_from(int64_t least, const Dims& values) {
  return std::ranges::all_of(values, [=](int64_t x) { return x >= least && x < int64_t{1} << 31; });
}

Dims to_channels_first(const Call& call, int64_t rank) {
  return has_channels_last(call) ? inverse(channels_last(rank)) : first_axes(rank);
}

}  // namespace

Parameter data_format(int64_t rank) {
  return {"data_format", Takes::string, std::string(rank == 3 ? "NCDHW" : "NCHW")};
}

bool has_channels_last(const Call& call) {
  return call.has_attribute("data_format") &&
         call.choice("data_format", {"NCHW", "NHWC", "NCDHW", "NDHWC"}).ends_with('C');
}

Value image(const Call& call, std::string_view name, int64_t rank, DTypeSet allowed) {
  const Value x = call.tensor(name, allowed);
  call.require(name, x.rank() == rank + 2, text("rank ", rank + 2));
  return transpose(x, to_channels_first(call, x.rank()));
}

Shape image_shape(const Call& call, std::string_view name, int64_t rank) {
  const Shape shape = call.integers(name);
  call.require(name, rank_of(shape) == rank + 2 && all_from(0, shape),
               text(rank + 2, " extents below 2^31"));
  return pick(shape, to_channels_first(call, rank + 2));
}

Value in_data_format(const Call& call, Value x) {
  return has_channels_last(call) ? transpose(x, channels_last(x.rank())) : x;
}

Dims extents(const Call& call, std::string_view name, int64_t rank) {
  Dims values = call.integers(name);
  if (call[name].as<int64_t>() != nullptr) values.resize(rank, values[0]);
  if (rank_of(values) == rank + 2 && values[0] == 1 && values[1] == 1) {
    values.erase(values.begin(), values.begin() + 2);
  }
  call.require(name, rank_of(values) == rank && all_from(1, values),
               text("an int from 1 to 2^31, or ", rank, " of them"));
  return values;
}

void pad_to_same(const Shape& shape, Sliding& sliding) {
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const int64_t extent = shape[2 + axis];
    const int64_t stride = sliding.stride[axis];
    const int64_t needed = (ceil_div(extent, stride) - 1) * stride + sliding.span(axis) - extent;
    const int64_t total = std::max<int64_t>(needed, 0);
    sliding.before[axis] = total / 2;
    sliding.after[axis] = total - total / 2;
  }
}

void set_padding(const Call& call, std::string_view amounts, const Shape& shape, Sliding& sliding) {
  const std::string_view mode = amounts.empty() ? call.choice("pad_mode", {"valid", "same"})
                                                : call.choice("pad_mode", {"valid", "same", "pad"});
  Dims pads = amounts.empty() ? Dims{0} : call.integers(amounts);
  if (pads.size() == 1) pads.resize(2 * sliding.rank(), pads[0]);
  call.require(amounts, rank_of(pads) == 2 * sliding.rank() && all_from(0, pads),
               text("an int from 0 to 2^31, or ", 2 * sliding.rank(), " of them"));
  call.require(amounts, mode == "pad" || std::ranges::max(pads) == 0,
               "0, unless 'pad_mode' is 'pad'");
  if (mode == "same") return pad_to_same(shape, sliding);
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    sliding.before[axis] = pads[2 * axis];
    sliding.after[axis] = pads[2 * axis + 1];
  }
}

}  // namespace porcini
