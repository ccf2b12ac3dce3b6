#pragma once

#include "backends/cpu/steps.h"
#include "runtime/backend.h"

namespace porcini::cpu {

/// Runs a kernel program block by block: each instruction is one vector loop over a block, whose
/// values stay in the first-level cache. So nothing is compiled at run time.
class Interpreter final : public CompiledKernel {
 public:
  explicit Interpreter(const Kernel& kernel);

  void run(std::byte* const* program_slots, const Scalar* numbers) const override;

 private:
  void run_in_parts(std::byte* const* slots, const Scalar* numbers) const;

  Schedule schedule_;
  Steps steps_;
  /// How many threads the work would keep busy.
  int64_t most_threads_;
};

}  // namespace porcini::cpu
