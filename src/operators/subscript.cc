#include "operators/subscript.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "operators/indices.h"
#include "primitives/movement.h"

namespace porcini {
namespace {

bool is_new_axis(const Argument& entry) { return entry.as<std::monostate>() != nullptr; }
bool is_ellipsis(const Argument& entry) { return entry.as<Ellipsis>() != nullptr; }
bool is_basic(const Argument& entry) {
  return is_new_axis(entry) || is_ellipsis(entry) || entry.as<SliceIndex>() != nullptr;
}

const Sequence* as_mask(const Argument& entry) {
  const auto* parts = entry.as<Sequence>();
  return parts != nullptr && parts->size() == 2 ? parts : nullptr;
}

/// How many axes the Ellipsis, or the end of the subscript, stands for.
int64_t unnamed_axes(const Call& call, const Sequence& entries, const Shape& shape) {
  const int64_t ellipses = std::ranges::count_if(entries, is_ellipsis);
  if (ellipses > 1) fail(ErrorKind::index, "the index has ", ellipses, " '...'; expected one.");
  int64_t named = std::ssize(entries) - ellipses - std::ranges::count_if(entries, is_new_axis);
  for (const Argument& entry : entries) {
    if (const Sequence* mask = as_mask(entry)) named += call.operand(mask->front()).rank() - 1;
  }
  if (named > rank_of(shape)) {
    fail(ErrorKind::index, "the index names ", named, " axes; expected at most ", rank_of(shape),
         " for the shape ", shape, '.');
  }
  return rank_of(shape) - named;
}

/// NumPy puts the axes of the index tensors where they stand if they, and the ints, are all side
/// by side, and first otherwise.
bool are_adjacent(const Sequence& entries) {
  const auto first = std::ranges::find_if_not(entries, is_basic);
  return std::all_of(std::find_if(first, entries.end(), is_basic), entries.end(), is_basic);
}

/// Axes of extent 1 at the front of a value do not count against the shape that it goes into.
Value without_spare_axes(Value value, int64_t rank) {
  Shape shape = value.shape();
  while (rank_of(shape) > rank && shape[0] == 1) shape.erase(shape.begin());
  return reshape(value, shape);
}

}  // namespace

Subscript::Subscript(const Call& call, Value x, const Sequence& entries)
    : x_(x), window_(Window::whole(x.shape())) {
  const int64_t unnamed = unnamed_axes(call, entries, x.shape());
  for (const Argument& entry : entries) {
    if (is_new_axis(entry)) {
      shape_.push_back(1);
    } else if (is_ellipsis(entry)) {
      for (int64_t i = 0; i < unnamed; ++i) add_slice({});
    } else if (const auto* slice = entry.as<SliceIndex>()) {
      add_slice(*slice);
    } else if (const auto* index = entry.as<int64_t>()) {
      add_integer(*index);
    } else if (entry.as<OperandRef>() != nullptr) {
      add_tensor(call.operand(entry));
    } else if (const Sequence* mask = as_mask(entry)) {
      add_mask(call.operand(mask->front()), std::get<int64_t>(mask->back()));
    } else if (const auto* known = entry.as<Sequence>()) {
      checked(std::get<int64_t>(known->at(1)));
      checked(std::get<int64_t>(known->at(2)));
      add_tensor(call.operand(known->at(0)));
    } else {
      fail(ErrorKind::index, "an entry of the index is ", entry,
           "; expected an int, a slice of ints, None, '...', a list or a Tensor.");
    }
  }
  while (axis_ < x.rank()) add_slice({});
  if (!indices_.empty() && are_adjacent(entries)) gather_axis_ = indexed_axes_[0];
}

void Subscript::add_slice(const SliceIndex& slice) {
  const int64_t extent = x_.shape()[axis_];
  const int64_t step = std::max(slice.step.value_or(1), -std::numeric_limits<int64_t>::max());
  if (step == 0) fail(ErrorKind::value, "a slice's step is 0; expected any other int.");
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = extent + low;
  const auto bound = [&](std::optional<int64_t> given, int64_t fallback) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : fallback;
  };
  const int64_t start = bound(slice.start, step > 0 ? low : high);
  const int64_t stop = bound(slice.stop, step > 0 ? high : low);
  const int64_t span = step > 0 ? stop - start : start - stop;
  window_.start[axis_] = start;
  window_.step[axis_] = step;
  window_.shape[axis_] = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
  shape_.push_back(window_.shape[axis_++]);
}

int64_t Subscript::checked(int64_t index) const {
  const int64_t extent = x_.shape()[axis_];
  if (index < -extent || index >= extent) {
    fail(ErrorKind::index, "the index ", index, " is out of range; expected one within axis ",
         axis_, " of the shape ", x_.shape(), '.');
  }
  return index < 0 ? index + extent : index;
}

void Subscript::add_integer(int64_t index) {
  window_.start[axis_] = checked(index);
  window_.shape[axis_++] = 1;
}

void Subscript::add_tensor(Value indices) {
  if (!dtypes::integers.has(indices.dtype())) {
    fail(ErrorKind::index, "an index tensor is ", indices.dtype(), "; expected integers or bools.");
  }
  indexed_axes_.push_back(rank_of(shape_));
  extents_.push_back(x_.shape()[axis_]);
  indices_.push_back(wrapped(cast(indices, DType::i64), extents_.back()));
  add_slice({});
}

/// One of rank 0 masks a new axis.
void Subscript::add_mask(Value mask, int64_t count) {
  if (!std::equal(mask.shape().begin(), mask.shape().end(), x_.shape().begin() + axis_)) {
    fail(ErrorKind::index, "a mask has shape ", mask.shape(), "; expected the extents from axis ",
         axis_, " of the shape ", x_.shape(), '.');
  }
  for (int64_t i = 0; i < std::max<int64_t>(mask.rank(), 1); ++i) {
    indexed_axes_.push_back(rank_of(shape_));
    mask.rank() == 0 ? shape_.push_back(1) : add_slice({});
  }
  extents_.push_back(mask.size());
  indices_.push_back(true_positions(mask, count));
}

Dims Subscript::gather_order() const {
  Dims order = first_axes(rank_of(shape_));
  std::erase_if(order, [&](int64_t axis) { return std::ranges::count(indexed_axes_, axis) > 0; });
  order.insert(order.begin() + gather_axis_, indexed_axes_.begin(), indexed_axes_.end());
  return order;
}

Value Subscript::as_table(Value part) const {
  const Value moved = transpose(part, gather_order());
  Shape merged = moved.shape();
  const auto first = merged.begin() + gather_axis_;
  *first = element_count(pick(shape_, indexed_axes_));
  merged.erase(first + 1, first + rank_of(indexed_axes_));
  return reshape(moved, merged);
}

/// One index into the merged axis.
Value Subscript::flat_indices() const {
  Shape shape;
  for (const Value index : indices_) {
    const std::optional<Shape> common = broadcast_shapes(shape, index.shape());
    if (!common) {
      fail(ErrorKind::index, "the index tensors have shapes ", shape, " and ", index.shape(),
           "; expected shapes that broadcast together.");
    }
    shape = *common;
  }
  return flat_index(indices_, extents_);
}

Value Subscript::read() const {
  const Value part = reshape(slice(x_, window_), shape_);
  return indices_.empty() ? part : gather(as_table(part), gather_axis_, flat_indices());
}

Value Subscript::write(Value value) const {
  if (indices_.empty()) {
    const Value part = broadcast_to(without_spare_axes(value, rank_of(shape_)), shape_);
    return update_slice(x_, window_, reshape(part, window_.shape));
  }
  const Value table = as_table(reshape(slice(x_, window_), shape_));
  const Value indices = flat_indices();
  const Value updates = without_spare_axes(value, table.rank() - 1 + indices.rank());
  const Value changed = scatter(table, gather_axis_, indices, updates);
  const Dims order = gather_order();
  const Value part = transpose(reshape(changed, pick(shape_, order)), inverse(order));
  const Value block = reshape(part, window_.shape);
  return window_ == Window::whole(x_.shape()) ? block : update_slice(x_, window_, block);
}

}  // namespace porcini
