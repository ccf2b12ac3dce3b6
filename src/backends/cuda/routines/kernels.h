#pragma once

#include <functional>
#include <numeric>

#include "backends/cuda/modules.h"
#include "backends/cuda/routines/device/plans.h"
#include "transforms/routine_call.h"

// Routines whose kernels are written by hand, in routines/device.

namespace porcini::cuda {

/// Queues a routine's work. It never waits, so a CUDA graph can capture it.
using Runner = std::function<void(Buffers buffers)>;

/// Each is empty for a routine of another family.
Runner ordering_runner(const RoutineCall& call, Modules& modules);
Runner pooling_runner(const RoutineCall& call, Modules& modules);
Runner regions_runner(const RoutineCall& call, Modules& modules);
Runner scan_runner(const RoutineCall& call, Modules& modules);
Runner softmax_runner(const RoutineCall& call, Modules& modules);

/// The kernel that calls `function`, from routines/device/`family`.cuh, with the buffers and a plan
/// of the type that `plan` names.
class HandKernel {
 public:
  HandKernel(Modules& modules, const char* family, const char* plan, const std::string& function);

  /// With at least that many threads.
  template <class Plan>
  void operator()(int64_t threads, Buffers buffers, Plan plan) const {
    launch(threads, buffers, &plan);
  }

 private:
  void launch(int64_t threads, Buffers& buffers, void* plan) const;

  std::shared_ptr<const Module> module_;
};

/// How many of `count` adjacent elements a thread takes at a time.
inline int64_t pack_width(int64_t count, DType dtype) {
  return std::gcd(count, vector_bytes / size_of(dtype));
}

}  // namespace porcini::cuda
