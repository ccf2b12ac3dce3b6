#pragma once

#include <optional>

#include "core/shape.h"

// Strides count elements, not bytes.

namespace porcini {

Dims row_major_strides(const Shape& shape);

/// The axes from the longest stride to the shortest. Axes of extent 1 keep their places.
Dims memory_order(const Shape& shape, const Dims& strides);

/// Strides that leave no gap, with the axes nested in `order`, outermost first.
Dims packed_strides(const Shape& shape, const Dims& order);

bool is_row_major(const Shape& shape, const Dims& strides);

/// Whether the elements fill one block of memory, in some order of the axes.
bool is_packed(const Shape& shape, const Dims& strides);

/// Whether no element is reached twice, as a broadcast would.
bool is_unrepeated(const Shape& shape, const Dims& strides);

/// The strides that repeat a view of `shape` up to `rank` dimensions, by NumPy's broadcasting.
Dims broadcast_strides(const Shape& shape, const Dims& strides, int64_t rank);

/// A run of axes in each of two shapes; both runs hold the same elements.
struct AxisGroup {
  Dims from;
  Dims to;
};

/// The shortest such runs for a reshape of a non-empty tensor. Axes of extent 1 are left out.
std::vector<AxisGroup> reshape_groups(const Shape& from, const Shape& to);

/// The strides that show the same elements in the shape `to`, unless that needs a copy.
std::optional<Dims> reshaped_strides(const Shape& from, const Dims& strides, const Shape& to);

}  // namespace porcini
