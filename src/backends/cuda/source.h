#pragma once

#include <string>

#include "backends/cuda/structure.h"

namespace porcini::cuda {

/// Its name in scalar_math.h.
const char* type_name(DType dtype);
/// A reduction's type in folds.cuh.
std::string fold_name(const Instruction& instruction);

/// The kernel as CUDA source. It holds no extent, stride, offset, slot or number, so kernels that
/// differ only in those share it. Its parameters are:
///   - a `Launch`;
///   - an `Operand` for each transfer;
///   - a `Number` for each `number` instruction in turn, and a spare, since no array may be empty;
///   - a schedule's axes, and its strides.
std::string generate_source(const Kernel& kernel, const Structure& structure);

}  // namespace porcini::cuda
