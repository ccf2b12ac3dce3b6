#include "backends/cpu/routines/native.h"

#include "core/strides.h"

namespace porcini::cpu {
namespace {

struct Native final : Routine {
  NativeRoutine own;

  explicit Native(NativeRoutine own) : own(std::move(own)) {}
  std::string describe() const override { return own.name; }
  Types infer(const Values& /*inputs*/) const override { return {own.result}; }
  Dims result_order(int64_t /*rank*/) const override { return own.orders.back(); }
  int64_t operations(const Types& /*inputs*/) const override { return own.operations; }

  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override {
    const Dims& order = own.orders[input];
    if (order.empty() && own.takes_gaps) return std::nullopt;
    return unless_packed(order.empty() ? memory_order(shape, strides) : order, shape, strides);
  }
};

}  // namespace

Value native(NativeRoutine routine, const Values& inputs) {
  return inputs[0].graph().add<Native>(inputs, std::move(routine)).result();
}

Runner native_runner(const RoutineCall& call) {
  return call.as<Native>() != nullptr ? call.as<Native>()->own.compile(call) : Runner();
}

}  // namespace porcini::cpu
