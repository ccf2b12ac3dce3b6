#include "backends/cpu/routines/routines.h"

#include "core/error.h"

// clang-format off
#define PORCINI_ROUTINE_FAMILIES(X) \
  X(alignments) \
  X(callbacks) \
  X(edits) \
  X(iterated) \
  X(linalg) \
  X(native) \
  X(ordering) \
  X(pooling) \
  X(products) \
  X(regions) \
  X(scan) \
  X(softmax) \
  /* In alphabetical order. */
// clang-format on

namespace porcini::cpu {

#define PORCINI_DECLARE(name) Runner name##_runner(const RoutineCall& call);
PORCINI_ROUTINE_FAMILIES(PORCINI_DECLARE)
#undef PORCINI_DECLARE

namespace {

Runner find_runner(const RoutineCall& call) {
#define PORCINI_TRY(name) \
  if (Runner runner = name##_runner(call)) return runner;
  PORCINI_ROUTINE_FAMILIES(PORCINI_TRY)
#undef PORCINI_TRY
  fail(ErrorKind::not_implemented, "the CPU has no ", call.routine->describe(), '.');
}

class CompiledRoutine final : public CompiledKernel {
 public:
  explicit CompiledRoutine(const RoutineCall& call)
      : runner_(find_runner(call)), operands_(call.inputs) {
    operands_.insert(operands_.end(), call.results.begin(), call.results.end());
  }

  void run(std::byte* const* slots, const Scalar* /*numbers*/) const override {
    std::vector<std::byte*> addresses;
    addresses.reserve(operands_.size());
    for (const RoutineCall::Operand& each : operands_) addresses.push_back(each.address(slots));
    runner_({addresses});
  }

 private:
  Runner runner_;
  std::vector<RoutineCall::Operand> operands_;
};

}  // namespace

std::unique_ptr<CompiledKernel> compile_routine(const RoutineCall& call) {
  return std::make_unique<CompiledRoutine>(call);
}

}  // namespace porcini::cpu
