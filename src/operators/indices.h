#pragma once

#include "operators/call.h"
#include "primitives/op.h"
#include "primitives/views.h"

// What the operators on arrays have in common: indices, margins and checked inputs.

namespace porcini {

/// The input `name`, of any integer dtype, as int64.
Value index_input(const Call& call, std::string_view name);

/// With the negative ones counted from the end.
Value wrapped(Value indices, int64_t extent);

/// One row-major index into `extents` for coordinates that broadcast together, or -1 where any of
/// them is out of range.
Value flat_index(const Values& coordinates, const Shape& extents);

/// The narrower of int32 and int64 that counts up to `most`.
inline DType counting_dtype(int64_t most) { return most <= INT32_MAX ? DType::i32 : DType::i64; }

/// The int64 row-major positions of the true elements of `mask`, of which there are `count`.
Value true_positions(Value mask, int64_t count);

/// `x` with its first `count` axes merged into one.
Value merge_front(Value x, int64_t count);

/// The points that the last axis of an input gives the coordinates of, in a tensor of some shape.
struct Points {
  Points(const Call& call, std::string_view name, const Shape& shape);

  Value read(Value x) const;
  Value write(Value x, Value updates, std::optional<Op> fold) const;

  /// How many of the tensor's axes they index.
  int64_t depth;
  /// Into those axes, merged.
  Value indices;
  /// Of what they select.
  Shape selected;
};

/// The part of a tensor of `shape` that the input `name` can reach, as indices along `axis`.
Window reach_along(const Call& call, std::string_view name, const Shape& shape, int64_t axis);

/// Raises unless the tensor `name` has just that shape.
Value shaped_input(const Call& call, std::string_view name, const Shape& shape);

/// The tensor `name`, which has that rank or more.
Value ranked_input(const Call& call, std::string_view name, int64_t least_rank);

/// The int `name`, which is `least` or more.
int64_t count_input(const Call& call, std::string_view name, int64_t least = 0);

struct Margins {
  Dims before;
  Dims after;
};
/// The pairs `name`, none negative: one for each of `rank` axes.
Margins margins_input(const Call& call, std::string_view name, int64_t rank);
/// What the margins, which came from `name`, leave of `shape`.
Window within_margins(const Call& call, std::string_view name, const Margins& margins,
                      const Shape& shape);

/// The gradient of a tensor of `shape`, if the input `name` is the gradient of what `move` makes of
/// it. It may have any dtype.
Values moved_back(const Call& call, std::string_view name, const Shape& shape,
                  Value (*move)(const Call&, Value));

/// The least finite value of a real dtype for maximum, and the greatest for minimum.
Scalar finite_identity(Op op, DType dtype);

}  // namespace porcini
