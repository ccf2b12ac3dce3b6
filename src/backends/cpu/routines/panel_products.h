#pragma once

#include "primitives/products.h"

// Products with weights that a step of their own packs in panels, which pays if that step need not
// run each time.

namespace porcini::cpu {

/// As `MatMul`.
Value packed_matmul(Value a, Value weights);
/// The same for a row for each point of an image, as that image.
Value packed_matmul(Value points, Value weights, const Shape& image);
/// The output of a convolution with one group.
Value packed_convolution(const Convolution& convolution, Value image, Value filter);

}  // namespace porcini::cpu
