#pragma once

#include <string>
#include <vector>

#include "backends/cuda/api.h"
#include "backends/cuda/library.h"

namespace porcini::cuda {

struct Card {
  CUdevice handle = 0;
  std::string name;
  /// The compute capability: 90 for sm_90.
  int architecture = 0;
  size_t bytes = 0;
  bool has_pools = false;
};

/// NVIDIA's driver library. A plain call returns the status; `call` raises on a failure.
struct Driver {
  Library library;
  PORCINI_DRIVER_FUNCTIONS(PORCINI_FUNCTION_MEMBER)

  Version version() const;
  /// Starts the driver, and lists its cards.
  std::vector<Card> start() const;

  void check(CUresult status, const char* function) const;

  template <class Signature, class... Arguments>
  void call(const Function<Signature>& function, Arguments... arguments) const {
    check(function(arguments...), function.name);
  }
};

/// Whether this process was forked after the driver started. If so, it must not call the driver.
bool is_forked_child();

}  // namespace porcini::cuda
