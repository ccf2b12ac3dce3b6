#include "core/shape.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace porcini {

Dims first_axes(int64_t count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims pick(const Dims& dims, const Dims& axes) {
  Dims picked;
  picked.reserve(axes.size());
  for (const int64_t axis : axes) picked.push_back(dims[axis]);
  return picked;
}

Dims inverse(const Dims& order) {
  Dims undone(order.size());
  for (int64_t axis = 0; axis < rank_of(order); ++axis) undone[order[axis]] = axis;
  return undone;
}

Dims splice(Dims dims, int64_t axis, const Dims& entries) {
  dims.insert(dims.erase(dims.begin() + axis), entries.begin(), entries.end());
  return dims;
}

int64_t element_count(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& extent = result[a.size() - b.size() + i];
    if (extent == 1) extent = b[i];
    if (b[i] != 1 && b[i] != extent) return std::nullopt;
  }
  return result;
}

void check_size(const TensorType& type) {
  int64_t bytes = size_of(type.dtype);
  for (const int64_t extent : type.shape) {
    if (extent < 0)
      fail(ErrorKind::value, "the shape is ", type.shape, "; expected no negative extent.");
    // An empty tensor's other extents count too: its strides are their products.
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes)) {
      fail(ErrorKind::value, "the size of a ", type.dtype, " tensor of shape ", type.shape,
           " overflows; expected under 2^63 bytes.");
    }
  }
}

std::ostream& operator<<(std::ostream& out, const TensorType& type) {
  return out << type.dtype << type.shape;
}

}  // namespace porcini
