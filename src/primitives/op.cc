#include "primitives/op.h"

#include <array>

namespace porcini {

const OpInfo& info(Op op) {
  using enum OpInfo::Result;
#define PORCINI_ROW(name, arity, operands, result) OpInfo{#name, arity, dtypes::operands, result},
  static constexpr std::array table{
      PORCINI_SCALAR_OPS(PORCINI_ROW) OpInfo{"select", 3, dtypes::all, same},
      OpInfo{"cast", 1, dtypes::all, same},
      OpInfo{"overlap_over_union", 10, {DType::f32}, same},
      OpInfo{"overlap_over_second", 10, {DType::f32}, same},
  };
#undef PORCINI_ROW
  return table[static_cast<size_t>(op)];
}

}  // namespace porcini
