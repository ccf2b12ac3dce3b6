#pragma once

// What the stand-ins for cuBLAS and cuDNN share.

#include <algorithm>
#include <bit>
#include <complex>
#include <vector>

#include "backends/common/scalar_math.h"
#include "exports.h"

namespace porcini::cuda::fake {

enum class Element { f16, bf16, f32, f64, c64, c128 };

/// Calls `use` with a pointer to such elements.
template <class Use>
auto as(Element element, void* first, const Use& use) {
  switch (element) {
    case Element::f16: return use(static_cast<scalar::f16*>(first));
    case Element::bf16: return use(static_cast<scalar::bf16*>(first));
    case Element::f32: return use(static_cast<scalar::f32*>(first));
    case Element::f64: return use(static_cast<scalar::f64*>(first));
    case Element::c64: return use(static_cast<scalar::c64*>(first));
    default: return use(static_cast<scalar::c128*>(first));
  }
}

inline size_t size_of(Element element) {
  return as(element, nullptr, [](auto* first) { return sizeof *first; });
}

using Complex = std::complex<double>;

inline Complex read(Element element, const void* first, int64_t offset) {
  return as(element, const_cast<void*>(first), [&]<class T>(T* at) -> Complex {
    if constexpr (scalar::is_complex<T>) {
      return {at[offset].re, at[offset].im};
    } else {
      return scalar::cast<double>(at[offset]);
    }
  });
}

/// A tensor in the card's memory, as a library was told of it.
struct Tensor {
  Element element;
  const void* address;
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;

  /// In row-major order.
  std::vector<int64_t> offsets() const {
    std::vector<int64_t> all{0};
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      std::vector<int64_t> finer;
      for (const int64_t offset : all) {
        for (int64_t i = 0; i < extents[axis]; ++i) finer.push_back(offset + i * strides[axis]);
      }
      all = std::move(finer);
    }
    return all;
  }

  /// Unless it lies within one allocation, the card fails, and this is null.
  void* find(bool writes) const {
    int64_t last = 0;
    for (size_t axis = 0; axis < extents.size(); ++axis)
      last += (extents[axis] - 1) * strides[axis];
    return reach(address, (last + 1) * size_of(element), writes);
  }

  std::vector<Complex> load() const {
    const void* first = find(false);
    std::vector<Complex> values;
    for (const int64_t offset : offsets())
      values.push_back(first == nullptr ? 0 : read(element, first, offset));
    return values;
  }

  /// Sets it to `alpha * values + beta * itself`. If `beta` is zero, it is not read.
  void blend(Complex alpha, const std::vector<Complex>& values, Complex beta) const {
    void* first = find(true);
    if (first == nullptr) return;
    auto next = values.begin();
    for (const int64_t offset : offsets()) {
      Complex value = alpha == 1.0 ? *next : alpha * *next;
      ++next;
      if (beta != 0.0) value += beta * read(element, first, offset);
      as(element, first, [&]<class T>(T* at) {
        if constexpr (scalar::is_complex<T>) {
          at[offset] = scalar::cast<T>(scalar::c128{value.real(), value.imag()});
        } else {
          at[offset] = scalar::cast<T>(value.real());
        }
      });
    }
  }
};

/// Keeps 10 bits of each mantissa, as tensor cores do with float32.
inline void cut_to_tf32(std::vector<Complex>& values) {
  for (Complex& value : values) {
    value =
        std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(value.real())) & ~0x1fffU);
  }
}

}  // namespace porcini::cuda::fake
