#pragma once

#include "backends/cpu/routines/routines.h"

// Matrix products and convolutions, on oneDNN.

namespace porcini::cpu::onednn {

Runner matmul_runner(const RoutineCall& call);
Runner convolution_runner(const RoutineCall& call);

/// The `Convolution` that finds an output, with its filter packed by a step of its own. That pays
/// if the step need not run each time.
Value packed_convolution(const Node& node, const Values& inputs);

}  // namespace porcini::cpu::onednn
