#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <iosfwd>

#include "core/dtype.h"

namespace porcini {

/// A number as Python holds one: a bool, a 64-bit integer, a float64 or a complex128.
class Scalar {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a number stands for itself.
  Scalar(bool value) : Scalar(DType::boolean, value) {}
  template <std::signed_integral T>
  Scalar(T value) : Scalar(DType::i64, int64_t{value}) {}
  Scalar(uint64_t value) : Scalar(DType::u64, value) {}
  Scalar(double value) : Scalar(DType::f64, value) {}
  Scalar(std::complex<double> value) : Scalar(DType::c128, value) {}
  // NOLINTEND(google-explicit-constructor)

  DType dtype() const { return dtype_; }
  /// One element of `dtype()`, padded with zeros to `capacity` bytes.
  const std::byte* data() const { return bytes_.data(); }
  static constexpr size_t capacity = 16;

  /// `T` must be the C++ type of `dtype()`.
  template <class T>
  T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), data(), sizeof value);
    return value;
  }

  bool operator==(const Scalar&) const = default;

 private:
  template <class T>
  Scalar(DType dtype, T value) : dtype_(dtype) {
    std::memcpy(bytes_.data(), &value, sizeof value);
  }

  alignas(double) std::array<std::byte, capacity> bytes_{};
  DType dtype_;
};

std::ostream& operator<<(std::ostream& out, const Scalar& scalar);

}  // namespace porcini
