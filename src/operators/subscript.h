#pragma once

#include "operators/call.h"
#include "primitives/views.h"

namespace porcini {

/// A NumPy subscript, resolved against one tensor.
///
/// Its entries are ints, slices, None, one Ellipsis, and integer tensors. A tensor whose values are
/// known comes as the sequence (tensor, least, greatest), so that they can be checked. Other
/// tensors read zeros where they are out of range, and write nothing there. A mask comes as the
/// sequence (tensor, how many of its elements are true).
class Subscript {
 public:
  Subscript(const Call& call, Value x, const Sequence& entries);

  Value read() const;
  /// The tensor with `value` broadcast into the selected elements.
  Value write(Value value) const;

 private:
  void add_slice(const SliceIndex& slice);
  void add_integer(int64_t index);
  void add_tensor(Value indices);
  void add_mask(Value mask, int64_t count);
  int64_t checked(int64_t index) const;

  /// The window's axes with the indexed ones merged into one, at `gather_axis_`.
  Dims gather_order() const;
  Value as_table(Value part) const;
  Value flat_indices() const;

  Value x_;
  Window window_;
  /// The next axis of `x_` that an entry applies to.
  int64_t axis_ = 0;
  /// The window's shape without the axes that ints name, and with those that None adds.
  Shape shape_;
  /// The axes of `shape_` that tensors index.
  Dims indexed_axes_;
  /// One for each tensor, with the extent of its axis, or of all the axes of a mask merged.
  Values indices_;
  Shape extents_;
  int64_t gather_axis_ = 0;
};

}  // namespace porcini
