#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string_view>

namespace porcini {

/// In the order of promotion: where two dtypes meet, the later one wins.
enum class DType : uint8_t {
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f16,
  bf16,
  f32,
  f64,
  c64,
  c128
};
inline constexpr int dtype_count = static_cast<int>(DType::c128) + 1;

struct DTypeSet {
  uint32_t bits = 0;

  constexpr DTypeSet(std::initializer_list<DType> members) {
    for (const DType dtype : members) bits |= 1U << static_cast<int>(dtype);
  }
  constexpr bool has(DType dtype) const { return (bits >> static_cast<int>(dtype) & 1U) != 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits |= bits;
    return other;
  }
};

namespace dtypes {
inline constexpr DTypeSet booleans{DType::boolean};
inline constexpr DTypeSet signed_integers{DType::i8, DType::i16, DType::i32, DType::i64};
inline constexpr DTypeSet unsigned_integers{DType::u8, DType::u16, DType::u32, DType::u64};
inline constexpr DTypeSet halves{DType::f16, DType::bf16};
inline constexpr DTypeSet wide_floats{DType::f32, DType::f64};
inline constexpr DTypeSet complexes{DType::c64, DType::c128};
inline constexpr DTypeSet integers = signed_integers | unsigned_integers;
inline constexpr DTypeSet floats = halves | wide_floats;
inline constexpr DTypeSet reals = integers | floats;
inline constexpr DTypeSet numbers = reals | complexes;
inline constexpr DTypeSet bits = booleans | integers;
inline constexpr DTypeSet ordered = booleans | reals;
inline constexpr DTypeSet all = booleans | numbers;
}  // namespace dtypes

/// NumPy's name for it.
std::string_view name_of(DType dtype);
int64_t size_of(DType dtype);

/// The dtype that arithmetic on `dtype` runs in: half precision is computed in float32.
constexpr DType widened(DType dtype) { return dtypes::halves.has(dtype) ? DType::f32 : dtype; }

/// The dtype of the two parts of a complex number; any other dtype is its own.
constexpr DType real_part(DType dtype) {
  if (dtype == DType::c64) return DType::f32;
  return dtype == DType::c128 ? DType::f64 : dtype;
}

std::ostream& operator<<(std::ostream& out, DType dtype);
std::ostream& operator<<(std::ostream& out, DTypeSet set);

}  // namespace porcini
