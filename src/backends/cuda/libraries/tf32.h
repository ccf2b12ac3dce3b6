#pragma once

#include <atomic>

namespace porcini::cuda {

/// Where tensor cores may multiply float32 operands as TF32, which keeps 10 bits of a
/// mantissa's 23.
struct Tf32 {
  std::atomic<bool> in_matmul = false;
  std::atomic<bool> in_convolution = false;
};
inline Tf32 allows_tf32;

}  // namespace porcini::cuda
