#pragma once

#include <functional>
#include <span>

#include "backends/cpu/routines/finish.h"
#include "runtime/backend.h"

namespace porcini::cpu {

/// The first element of each input of a routine, and then of each result.
struct Addresses {
  std::span<std::byte* const> all;
  /// What is left to do to the result. See `NativeRoutine::finishes`.
  Finish finish = {};

  template <class T>
  T* at(size_t index) const {
    return reinterpret_cast<T*>(all[index]);
  }
  /// Of a routine that has one.
  float* result() const { return at<float>(all.size() - 1); }
};

/// Runs one `RoutineCall`. Several threads may do so at once, and it may raise.
///
/// Each file of this folder has a function `Runner NAME_runner(const RoutineCall&)`, which is
/// listed in routines.cc. It gives an empty one for the routines of other families.
using Runner = std::function<void(Addresses)>;

std::unique_ptr<CompiledKernel> compile_routine(const RoutineCall& call);

}  // namespace porcini::cpu
