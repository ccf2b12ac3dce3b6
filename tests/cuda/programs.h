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

/// Adds rows of slot 0 to the rows of slot 1 that slot 2 names.
inline Kernel adding_rows(DType dtype, int64_t count, int64_t length, int64_t targets) {
  return {{count, length},
          {load(dtype, {0, 0, {length, 1}}),
           load(DType::i64, {2, 0, {1, 0}}),
           {.opcode = Opcode::scatter,
            .dtype = dtype,
            .op = Op::add,
            .args = {0, 1},
            .accesses = {{1, 0, {0, 1}}},
            .indexed = {targets, length}}}};
}

inline Kernel arg_max(DType dtype, const Shape& domain, const Dims& from, const Dims& to) {
  return {domain,
          {load(dtype, {0, 0, from}),
           {Opcode::arg_reduce, dtype, Op::maximum, {0}, {{1, 0, to}, {2, 0, to}}}}};
}

}  // namespace porcini::cuda
