#pragma once

// As much of CUDA's language as the kernels use, for the host's compiler.

#include "hardware.h"

static const porcini::cuda::fake::Hardware* hardware;

#define __CUDACC_RTC__
#define __global__
#define __grid_constant__
// Blocks run one after another. The loader knows where the thread-local variables are, and their
// size.
#define __shared__ static thread_local
// It stands between a function's result type and its name.
#define __launch_bounds__(threads)           \
  end_of_declaration();                      \
  constexpr unsigned launch_bound = threads; \
  void
#define threadIdx (hardware->thread)
#define blockIdx (hardware->block)
#define gridDim (hardware->grid)
#define memcpy __builtin_memcpy

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

template <class T>
const T* behind(const T* address) {
  return static_cast<T*>(hardware->memory(address, sizeof(T), false));
}
template <class T>
T* behind(T* address) {
  return static_cast<T*>(hardware->memory(address, sizeof(T), true));
}

#define __ldg(address) (*behind(address))
#define __ldca(address) (*behind(address))
#define __stwb(address, word) (*behind(address) = (word))
#define __syncthreads() hardware->barrier()
#define __umulhi(a, b) unsigned(static_cast<unsigned long>(a) * (b) >> 32)

inline unsigned __shfl_xor_sync(unsigned mask, unsigned word, int distance) {
  if (mask != 0xffffffff) __builtin_trap();  // Only whole warps are modelled.
  return hardware->shuffle(word, distance);
}

inline void atomicMax(unsigned* address, unsigned word) {
  if (word > *behind(address)) *behind(address) = word;
}

template <class T>
void atomicAdd(T* address, T value) {
  *behind(address) += value;
}

#define UNARY(name)                                             \
  inline float name(float x) { return __builtin_##name##f(x); } \
  inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name)                                                        \
  inline float name(float a, float b) { return __builtin_##name##f(a, b); } \
  inline double name(double a, double b) { return __builtin_##name(a, b); }
// clang-format off
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(sqrt) UNARY(exp) UNARY(expm1) UNARY(log)
UNARY(log1p) UNARY(sin) UNARY(cos) UNARY(tanh) UNARY(erf) UNARY(erfc) UNARY(lgamma)
BINARY(atan2) BINARY(pow) BINARY(fmod) BINARY(hypot)
#undef UNARY
#undef BINARY

/// Calls a kernel as the driver does: with a copy of what each of `parameters` points to.
template <auto Kernel>
struct Caller;
// clang-format on

template <class... Parameters, void (*Kernel)(Parameters...)>
struct Caller<Kernel> {
  static constexpr unsigned long sizes[] = {sizeof(Parameters)...};
  static constexpr unsigned long count = sizeof...(Parameters);

  /// Braces evaluate their arguments in order, as a call does not.
  explicit Caller(const Parameters&... parameters) { Kernel(parameters...); }

  static void run(const porcini::cuda::fake::Hardware* given, void** parameters) {
    hardware = given;
    Caller{*static_cast<Parameters*>(*parameters++)...};
  }
};

#define EXPORT_KERNEL(name)                                                                 \
  extern "C" __attribute__((visibility("default")))                                         \
  const porcini::cuda::fake::HostKernel host_kernel{Caller<name>::run, Caller<name>::sizes, \
                                                    Caller<name>::count, launch_bound};
