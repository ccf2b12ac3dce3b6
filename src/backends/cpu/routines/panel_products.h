#pragma once

#include "backends/cpu/routines/routines.h"
#include "primitives/products.h"

// The products that panels.h does best. Most have weights that a step of their own packs, which
// pays if that step need not run each time.

namespace porcini::cpu {

/// As `MatMul`.
Value packed_matmul(Value a, Value weights);
/// The same for a row for each point of an image, as that image.
Value packed_matmul(Value points, Value weights, const Shape& image);
/// The output of a convolution with one group.
Value packed_convolution(const Convolution& convolution, Value image, Value filter);

/// For a narrow `MatMul` whose first input is transposed, as in a gradient of weights, and else
/// empty. It reads both where they lie, while oneDNN would copy the first.
Runner transposed_matmul_runner(const RoutineCall& call);

}  // namespace porcini::cpu
