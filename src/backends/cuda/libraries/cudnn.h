#pragma once

#include <mutex>

#include "backends/cuda/libraries/descriptor.h"
#include "backends/cuda/libraries/search.h"
#include "backends/cuda/routines/kernels.h"

namespace porcini::cuda {

/// cuDNN on one card. Like the context, it is never released.
class Dnn {
 public:
  Dnn(const Context& context, const LibrarySearch& search);

  /// For a `ChannelsLastConvolution` or an `Attention`.
  Runner runner(const RoutineCall& call);

 private:
  struct Plan;
  struct Problem;

  /// For tensors at multiples of `alignment`. The caller holds the lock.
  const Plan& plan_for(Problem& problem, int64_t alignment);
  Plan choose_plan(const RoutineCall& call, int64_t alignment, bool allows_tensor_cores) const;
  void execute(Problem& problem, const std::vector<void*>& addresses);

  const Context& context_;
  Cudnn cudnn_;
  std::mutex mutex_;
  cudnnHandle_t handle_ = nullptr;
  /// A network's layers repeat, and so share their plans.
  BoundedCache<std::shared_ptr<Problem>> problems_{1024};
};

}  // namespace porcini::cuda
