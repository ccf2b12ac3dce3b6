#pragma once

#include <memory>

#include "backends/cuda/compiler.h"
#include "backends/cuda/context.h"
#include "core/bounded_cache.h"
#include "runtime/backend.h"

namespace porcini::cuda {

/// One card's loaded kernels, by their source.
class Modules {
 public:
  Modules(const Context& context, const Compiler& compiler, int target)
      : context_(context), compiler_(compiler), target_(target) {}

  const Context& context() const { return context_; }
  std::shared_ptr<const Module> get(const std::string& source);

 private:
  const Context& context_;
  const Compiler& compiler_;
  int target_;
  BoundedCache<std::shared_ptr<const Module>> cache_{4096};
};

/// `modules` must outlive the result.
std::unique_ptr<CompiledKernel> make_launcher(const Kernel& kernel, Modules& modules);

}  // namespace porcini::cuda
