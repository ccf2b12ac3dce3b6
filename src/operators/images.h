#pragma once

#include "operators/call.h"
#include "primitives/windows.h"

// The attributes that operators on images share. `rank` counts the axes after N and C.

namespace porcini {

/// 'NCHW' or 'NCDHW', unless the channels are said to be last.
Parameter data_format(int64_t rank);
bool has_channels_last(const Call& call);

/// The input `name`, of rank `rank + 2`, with its channels on axis 1 whatever the `data_format`.
Value image(const Call& call, std::string_view name, int64_t rank,
            DTypeSet allowed = dtypes::floats);
/// The same for a shape.
Shape image_shape(const Call& call, std::string_view name, int64_t rank);
/// The way back.
Value in_data_format(const Call& call, Value x);

/// A positive int for each axis, given as one for all, as one for each, or with N and C before
/// them.
Dims extents(const Call& call, std::string_view name, int64_t rank);

/// Sets the padding that leaves images of `shape` `ceil(extent / stride)` places, the odd entry
/// last.
void pad_to_same(const Shape& shape, Sliding& sliding);

/// Sets the padding by `pad_mode`: none for 'valid', that for 'same', and for 'pad' what the
/// attribute `amounts` says, which is an int or a pair of ints for each axis.
void set_padding(const Call& call, std::string_view amounts, const Shape& shape, Sliding& sliding);

}  // namespace porcini
