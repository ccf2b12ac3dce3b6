#pragma once

#include "backends/cuda/libraries/descriptor.h"
#include "transforms/routine_call.h"

namespace porcini::cuda {

/// A `ChannelsLastConvolution` or an `Attention`, as cuDNN's graph. A tensor's id is its place
/// among the inputs and then the results, from 1, and its address is a multiple of `alignment`.
Descriptor describe_graph(const Cudnn& cudnn, cudnnHandle_t handle, const RoutineCall& call,
                          int64_t alignment);

}  // namespace porcini::cuda
