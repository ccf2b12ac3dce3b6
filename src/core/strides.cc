#include "core/strides.h"

#include <algorithm>
#include <cstdlib>

namespace porcini {
namespace {

Dims long_axes(const Shape& shape) {
  Dims axes = first_axes(rank_of(shape));
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  return axes;
}

bool same_addresses(const Shape& shape, const Dims& a, const Dims& b) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && a[axis] != b[axis]) return element_count(shape) == 0;
  }
  return true;
}

}  // namespace

Dims row_major_strides(const Shape& shape) {
  return packed_strides(shape, first_axes(rank_of(shape)));
}

Dims memory_order(const Shape& shape, const Dims& strides) {
  Dims sorted = long_axes(shape);
  std::ranges::sort(sorted, {},
                    [&](int64_t axis) { return std::pair(-std::abs(strides[axis]), axis); });
  Dims order = first_axes(rank_of(shape));
  auto next = sorted.begin();
  for (int64_t& axis : order) {
    if (shape[axis] != 1) axis = *next++;
  }
  return order;
}

Dims packed_strides(const Shape& shape, const Dims& order) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    stride *= std::max<int64_t>(shape[*axis], 1);
  }
  return strides;
}

bool is_row_major(const Shape& shape, const Dims& strides) {
  return same_addresses(shape, strides, row_major_strides(shape));
}

bool is_packed(const Shape& shape, const Dims& strides) {
  return same_addresses(shape, strides, packed_strides(shape, memory_order(shape, strides)));
}

bool is_unrepeated(const Shape& shape, const Dims& strides) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return false;
  }
  return true;
}

Dims broadcast_strides(const Shape& shape, const Dims& strides, int64_t rank) {
  Dims result(rank, 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result[rank - shape.size() + axis] = strides[axis];
  }
  return result;
}

std::vector<AxisGroup> reshape_groups(const Shape& from, const Shape& to) {
  const Dims from_axes = long_axes(from);
  const Dims to_axes = long_axes(to);
  std::vector<AxisGroup> groups;
  int64_t from_count = 1;
  int64_t to_count = 1;
  for (size_t i = 0, j = 0; i < from_axes.size() || j < to_axes.size();) {
    if (from_count == to_count) groups.emplace_back();
    if (from_count <= to_count) {
      groups.back().from.push_back(from_axes[i]);
      from_count *= from[from_axes[i++]];
    } else {
      groups.back().to.push_back(to_axes[j]);
      to_count *= to[to_axes[j++]];
    }
  }
  return groups;
}

std::optional<Dims> reshaped_strides(const Shape& from, const Dims& strides, const Shape& to) {
  Dims result = row_major_strides(to);
  if (element_count(from) == 0) return result;
  for (const AxisGroup& group : reshape_groups(from, to)) {
    for (size_t i = 1; i < group.from.size(); ++i) {
      const int64_t inner = group.from[i];
      if (strides[group.from[i - 1]] != strides[inner] * from[inner]) return std::nullopt;
    }
    int64_t stride = strides[group.from.back()];
    for (auto axis = group.to.rbegin(); axis != group.to.rend(); ++axis) {
      result[*axis] = stride;
      stride *= to[*axis];
    }
  }
  return result;
}

}  // namespace porcini
