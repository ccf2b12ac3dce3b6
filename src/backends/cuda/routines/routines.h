#pragma once

#include <memory>
#include <mutex>

#include "backends/cuda/libraries/search.h"
#include "backends/cuda/modules.h"
#include "runtime/backend.h"

namespace porcini::cuda {

class Blas;
class Dnn;

/// The routines that one card runs.
class Routines {
 public:
  Routines(Modules& modules, LibrarySearch search);

  /// With the hooks that put these routines into a graph.
  Capabilities added_to(Capabilities capabilities) const;

  /// Null for one that is left to the host. Raises if it needs a library that does not load.
  std::unique_ptr<CompiledKernel> compile(const RoutineCall& call);

 private:
  /// A library is large, and is opened when it is first needed.
  template <class Handle>
  Handle& opened(std::shared_ptr<Handle>& handle);

  Modules& modules_;
  LibrarySearch search_;
  bool has_attention_;
  std::mutex mutex_;
  std::shared_ptr<Blas> blas_;
  std::shared_ptr<Dnn> dnn_;
};

}  // namespace porcini::cuda
