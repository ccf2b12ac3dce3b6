#include "operators/promotion.h"

#include <algorithm>

namespace porcini {
namespace {

/// The dtype that a Python number of the same kind has by default. Kinds rise with it.
DType kind_of(DType dtype) {
  if (dtypes::complexes.has(dtype)) return DType::c64;
  if (dtypes::floats.has(dtype)) return DType::f32;
  return dtypes::integers.has(dtype) ? DType::i64 : DType::boolean;
}

DType common(DType a, DType b) {
  const auto [low, high] = std::minmax(a, b);
  if (dtypes::signed_integers.has(low)) {
    if (high == DType::u8) return DType::i16;
    if (high == DType::u16) return DType::i32;
    if (high == DType::u32) return DType::i64;
    if (high == DType::u64) return DType::f64;
  }
  if (low == DType::f16 && high == DType::bf16) return DType::f32;
  if (low == DType::f64 && high == DType::c64) return DType::c128;
  return high;
}

}  // namespace

void Promotion::add(DType dtype, bool is_number) {
  if (is_number) {
    numbers_ = std::max(numbers_, kind_of(dtype));
  } else {
    tensors_ = common(tensors_.value_or(dtype), dtype);
  }
}

DType Promotion::result() const {
  const DType tensors = tensors_.value_or(DType::boolean);
  return numbers_ > kind_of(tensors) ? common(tensors, numbers_) : tensors;
}

}  // namespace porcini
