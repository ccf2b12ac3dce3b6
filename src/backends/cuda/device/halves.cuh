#pragma once

// Half-precision conversions in one instruction each. They round as the portable ones do; only the
// bits of a NaN differ.

#include "backends/common/scalar_math.h"

#ifdef __CUDA_ARCH__
namespace porcini::scalar {

template <>
inline f32 cast<f32, f16>(f16 x) {
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}

template <>
inline f16 cast<f16, f32>(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return {bits};
}

#if __CUDA_ARCH__ >= 800
template <>
inline bf16 cast<bf16, f32>(f32 x) {
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return {bits};
}
#endif

}  // namespace porcini::scalar
#endif
