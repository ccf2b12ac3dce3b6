#pragma once

#include <type_traits>

#include "backends/common/scalar_math.h"
#include "core/dtype.h"

namespace porcini::cpu {

/// Calls `visitor` with a value of the C++ type that holds one element of `dtype`.
template <class Visitor>
auto with_element_type(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::boolean:
    case DType::u8: return visitor(scalar::u8{});
    case DType::i8: return visitor(scalar::i8{});
    case DType::i16: return visitor(scalar::i16{});
    case DType::u16: return visitor(scalar::u16{});
    case DType::i32: return visitor(scalar::i32{});
    case DType::u32: return visitor(scalar::u32{});
    case DType::i64: return visitor(scalar::i64{});
    case DType::u64: return visitor(scalar::u64{});
    case DType::f16: return visitor(scalar::f16{});
    case DType::bf16: return visitor(scalar::bf16{});
    case DType::f32: return visitor(scalar::f32{});
    case DType::f64: return visitor(scalar::f64{});
    case DType::c64: return visitor(scalar::c64{});
    default: return visitor(scalar::c128{});
  }
}

/// The same for loops that only move elements, and so need one type for each size.
template <class Visitor>
auto with_element_size(DType dtype, const Visitor& visitor) {
  switch (size_of(dtype)) {
    case 1: return visitor(scalar::u8{});
    case 2: return visitor(scalar::u16{});
    case 4: return visitor(scalar::u32{});
    case 8: return visitor(scalar::u64{});
    default: return visitor(scalar::c128{});
  }
}

template <class T>
inline constexpr bool is_half = std::is_same_v<T, scalar::f16> || std::is_same_v<T, scalar::bf16>;

}  // namespace porcini::cpu
