#pragma once

#include "transforms/kernel.h"

// Small kernel programs. They read slot 0, and write slots 1 and 2.

namespace porcini::cuda {

inline Instruction load(DType dtype, Access from) {
  return {.opcode = Opcode::load, .dtype = dtype, .accesses = {std::move(from)}};
}

inline Instruction store(DType dtype, int value, Access to) {
  return {.opcode = Opcode::store, .dtype = dtype, .args = {value}, .accesses = {std::move(to)}};
}

inline Kernel copying(DType dtype, const Shape& domain, const Dims& from, const Dims& to,
                      int64_t offset = 0) {
  return {domain, {load(dtype, {0, offset, from}), store(dtype, 0, {1, 0, to})}};
}

inline Kernel arg_max(DType dtype, const Shape& domain, const Dims& from, const Dims& to) {
  return {domain,
          {load(dtype, {0, 0, from}),
           {Opcode::arg_reduce, dtype, Op::maximum, {0}, {{1, 0, to}, {2, 0, to}}}}};
}

}  // namespace porcini::cuda
