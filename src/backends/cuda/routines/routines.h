#pragma once

#include <memory>

#include "backends/cuda/launcher.h"

namespace porcini::cuda {

/// The places to try for the library of that name.
using LibraryPaths = std::vector<std::string> (*)(const std::string& name);

/// The routines that one card runs.
class Routines {
 public:
  Routines(Modules& /*modules*/, LibraryPaths /*paths*/) {}

  /// Null for one that is left to the host.
  std::unique_ptr<CompiledKernel> compile(const RoutineCall& call);
};

/// As `Capabilities::adopt`.
std::optional<Values> adopt_routine(const Node& node, const Values& inputs);

}  // namespace porcini::cuda
