#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <vector>

#include "core/dtype.h"

namespace porcini {

/// One integer for each dimension: extents, strides, offsets or axes.
using Dims = std::vector<int64_t>;
using Shape = Dims;

inline int64_t rank_of(const Dims& dims) { return std::ssize(dims); }
inline int64_t ceil_div(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// `0, 1, ..., count - 1`.
Dims first_axes(int64_t count);
/// The entries of `dims` at `axes`.
Dims pick(const Dims& dims, const Dims& axes);
/// The order of axes that undoes `order`.
Dims inverse(const Dims& order);
/// `dims` with its entry at `axis` replaced by all of `entries`.
Dims splice(Dims dims, int64_t axis, const Dims& entries);

/// The product of the extents, for a shape that has passed `check_size`.
int64_t element_count(const Shape& shape);

/// NumPy's broadcast of two shapes, if they have one.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

struct TensorType {
  DType dtype;
  Shape shape;

  int64_t bytes() const { return element_count(shape) * size_of(dtype); }
  bool operator==(const TensorType&) const = default;
};

/// Raises unless every extent is non-negative and every byte offset fits in 64 bits.
void check_size(const TensorType& type);

std::ostream& operator<<(std::ostream& out, const TensorType& type);

}  // namespace porcini
