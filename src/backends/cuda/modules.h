#pragma once

#include "backends/cuda/compiler.h"
#include "backends/cuda/context.h"
#include "core/bounded_cache.h"

namespace porcini::cuda {

/// The name of the `__global__` function in every source.
inline constexpr const char* entry_name = "porcini_kernel";

class Modules;

/// A kernel for one card. It is compiled and loaded by the time of its first launch.
class Module {
 public:
  Module(Modules& modules, std::string source) : modules_(modules), source_(std::move(source)) {}
  ~Module();

  /// Queues a grid of `x` by `y` blocks. The parameters are copied before it returns.
  void launch(unsigned x, unsigned y, unsigned threads, void** parameters) const;

 private:
  friend class Modules;

  void load(const std::string& cubin) const;

  Modules& modules_;
  std::string source_;
  mutable Owned<CUmodule> module_;
  mutable std::atomic<CUfunction> function_ = nullptr;
};

/// One card's kernels, by their source. New ones wait until one of them is launched, and are then
/// compiled together on all cores.
class Modules {
 public:
  Modules(const Context& context, const Compiler& compiler, int target)
      : context_(context), compiler_(compiler), target_(target) {}

  const Context& context() const { return context_; }
  std::shared_ptr<const Module> get(const std::string& source);

 private:
  friend class Module;

  void load_waiting(const Module& wanted);

  const Context& context_;
  const Compiler& compiler_;
  int target_;
  BoundedCache<std::shared_ptr<const Module>> cache_{4096};
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Module>> waiting_;
};

}  // namespace porcini::cuda
