#include "backends/cpu/routines/routines.h"

#include "core/error.h"

// clang-format off
#define PORCINI_ROUTINE_FAMILIES(X) \
  X(callbacks) \
  X(ordering) \
  X(scan) \
  X(variate) \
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
  explicit CompiledRoutine(const RoutineCall& call) : runner_(find_runner(call)) {
    for (const auto* operands : {&call.inputs, &call.results}) {
      for (const RoutineCall::Operand& each : *operands) {
        places_.emplace_back(each.slot, each.offset * size_of(each.type.dtype));
      }
    }
  }

  void run(std::byte* const* slots, const Scalar* /*numbers*/) const override {
    std::vector<std::byte*> addresses;
    addresses.reserve(places_.size());
    for (const auto& [slot, byte_offset] : places_) addresses.push_back(slots[slot] + byte_offset);
    runner_({addresses});
  }

 private:
  Runner runner_;
  std::vector<std::pair<int, int64_t>> places_;
};

}  // namespace

std::unique_ptr<CompiledKernel> compile_routine(const RoutineCall& call) {
  return std::make_unique<CompiledRoutine>(call);
}

}  // namespace porcini::cpu
