#pragma once

#include <string_view>

#include "core/dtype.h"

// The pointwise operations, each as X(name, arity, the operands' dtypes, the result's dtype).
// What one computes is the function of its name in backends/common/scalar_math.h.
#define PORCINI_SCALAR_OPS(X)         \
  X(negate, 1, numbers, same)         \
  X(absolute, 1, reals, same)         \
  X(floor, 1, floats, same)           \
  X(ceil, 1, floats, same)            \
  X(rint, 1, floats, same)            \
  X(sqrt, 1, floats, same)            \
  X(exp, 1, floats, same)             \
  X(expm1, 1, floats, same)           \
  X(log, 1, floats, same)             \
  X(log1p, 1, floats, same)           \
  X(sin, 1, floats, same)             \
  X(cos, 1, floats, same)             \
  X(tanh, 1, floats, same)            \
  X(erf, 1, floats, same)             \
  X(erfc, 1, floats, same)            \
  X(lgamma, 1, floats, same)          \
  X(real, 1, complexes, part)         \
  X(imag, 1, complexes, part)         \
  X(magnitude, 1, complexes, part)    \
  X(add, 2, numbers, same)            \
  X(subtract, 2, numbers, same)       \
  X(multiply, 2, numbers, same)       \
  X(divide, 2, numbers, same)         \
  X(floor_divide, 2, reals, same)     \
  X(mod, 2, reals, same)              \
  X(floor_mod, 2, reals, same)        \
  X(power, 2, reals, same)            \
  X(atan2, 2, floats, same)           \
  X(maximum, 2, ordered, same)        \
  X(minimum, 2, ordered, same)        \
  X(bit_and, 2, bits, same)           \
  X(bit_or, 2, bits, same)            \
  X(bit_xor, 2, bits, same)           \
  X(shift_left, 2, integers, same)    \
  X(shift_right, 2, integers, same)   \
  X(threefry, 2, words, same)         \
  X(complex, 2, wide_floats, complex) \
  X(equal, 2, all, boolean)           \
  X(not_equal, 2, all, boolean)       \
  X(less, 2, ordered, boolean)        \
  X(less_equal, 2, ordered, boolean)

namespace porcini {

namespace dtypes {
inline constexpr DTypeSet words{DType::u64};
}  // namespace dtypes

enum class Op : uint8_t {
#define PORCINI_ENUMERATOR(name, ...) name,
  PORCINI_SCALAR_OPS(PORCINI_ENUMERATOR)
#undef PORCINI_ENUMERATOR
  /// (bool, a, b).
  select,
  /// To any dtype.
  cast,
  /// Patterns, defined in primitives/patterns.h. Each takes (x0, y0, x1, y1, area) of two boxes.
  overlap_over_union,
  overlap_over_second,
};

struct OpInfo {
  enum class Result { same, boolean, part, complex };

  std::string_view name;
  int arity;
  DTypeSet operands;
  Result result;
};

const OpInfo& info(Op op);

inline bool is_pattern(Op op) { return op > Op::cast; }

}  // namespace porcini
