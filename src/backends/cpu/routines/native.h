#pragma once

#include "backends/cpu/routines/routines.h"

namespace porcini::cpu {

/// A routine that only this back end has, and that it puts in the place of others.
struct NativeRoutine {
  /// With all that tells it from another of the same types.
  std::string name;
  TensorType result;
  /// The order in memory of each input's axes, and last of the result's. An input without one is
  /// packed in any.
  std::vector<Dims> orders;
  /// Whether such an input may have any strides at all.
  bool takes_gaps = false;
  int64_t operations = 0;
  /// Whether its runner heeds `Addresses::finish`.
  bool finishes = false;
  std::function<Runner(const RoutineCall&)> compile;
};

Value native(NativeRoutine routine, const Values& inputs);

/// As `Capabilities::absorb`.
std::optional<Value> absorb(Op op, const Values& inputs, size_t which);

}  // namespace porcini::cpu
