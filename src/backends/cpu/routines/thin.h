#pragma once

#include "backends/cpu/routines/routines.h"
#include "primitives/products.h"

namespace porcini::cpu {

/// Whether the channels are too few for oneDNN, which fills its vectors with them, and each image
/// fits the cache.
bool is_thin(const Convolution& convolution, const Shape& image, const Shape& filter);

/// Empty, unless the call's convolution is such a one.
Runner thin_runner(const RoutineCall& call);

}  // namespace porcini::cpu
