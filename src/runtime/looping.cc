#include "runtime/looping.h"

#include "core/strides.h"
#include "ir/rewrite.h"
#include "primitives/movement.h"
#include "runtime/executable.h"
#include "transforms/loop.h"

namespace porcini {
namespace {

/// The body, with just the outputs that are read, each written to memory of its own.
Executable compile_body(Backend& backend, const RoutineCall& call) {
  const auto body = rewritten(*call.as<Loop>()->body, replicate);
  Values outputs;
  for (size_t i = 0; i < call.results.size(); ++i) {
    if (!call.results[i].is_skipped) outputs.push_back(copy(body->outputs[i]));
  }
  body->outputs = outputs;
  Arrays examples;
  for (const Value x : body->inputs()) {
    examples.push_back(
        {{}, std::make_shared<Layout>(Layout{x.type(), row_major_strides(x.shape())})});
  }
  return {backend, *body, examples};
}

class CompiledLoop final : public CompiledKernel {
 public:
  CompiledLoop(Backend& backend, const RoutineCall& call)
      : backend_(backend),
        call_(call),
        loop_(*call.as<Loop>()),
        body_(compile_body(backend, call)) {
    std::erase_if(call_.results, [](const auto& result) { return result.is_skipped; });
  }

  // The carries go back and forth between the results' memory and a spare, to end in the former.
  void run(std::byte* const* slots, const Scalar* /*numbers*/) const override {
    const int64_t turns = call_.inputs[loop_.carries].type.shape[0];
    const auto entry_of = [&](const RoutineCall::Operand& operand, int64_t index) {
      return operand.address(slots) + operand.type.bytes() / turns * index;
    };
    std::vector<std::byte*> inputs;
    for (const RoutineCall::Operand& input : call_.inputs) inputs.push_back(entry_of(input, 0));
    std::vector<std::byte*> outputs(call_.results.size());
    std::vector<std::shared_ptr<Buffer>> spares(loop_.carries);
    for (int i = 0; i < loop_.carries; ++i)
      spares[i] = backend_.allocate(call_.inputs[i].type.bytes());

    for (int64_t left = turns; left-- > 0;) {
      const int64_t index = loop_.is_reversed ? left : turns - 1 - left;
      for (int i = loop_.carries; i < loop_.carries + loop_.sequences; ++i) {
        inputs[i] = entry_of(call_.inputs[i], index);
      }
      for (int i = 0; i < std::ssize(outputs); ++i) {
        const bool is_carry = i < loop_.carries;
        outputs[i] = is_carry && left % 2 == 1 ? spares[i]->data()
                                               : entry_of(call_.results[i], is_carry ? 0 : index);
      }
      body_.run_into(inputs, outputs);
      std::copy_n(outputs.begin(), loop_.carries, inputs.begin());
    }
  }

  bool involves_host() const override { return true; }

 private:
  Backend& backend_;
  RoutineCall call_;
  const Loop& loop_;
  Executable body_;
};

}  // namespace

std::unique_ptr<CompiledKernel> compile_loop(Backend& backend, const RoutineCall& call) {
  return std::make_unique<CompiledLoop>(backend, call);
}

}  // namespace porcini
