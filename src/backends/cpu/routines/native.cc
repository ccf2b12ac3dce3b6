#include "backends/cpu/routines/native.h"

#include "core/strides.h"

namespace porcini::cpu {
namespace {

struct Native final : Routine {
  NativeRoutine own;
  FinishPlan finish;

  explicit Native(NativeRoutine own, FinishPlan finish = {})
      : own(std::move(own)), finish(finish) {}
  size_t own_inputs() const { return own.orders.size() - 1; }
  std::string describe() const override { return own.name + finish.describe(); }
  Types infer(const Values& /*inputs*/) const override { return {own.result}; }
  Dims result_order(int64_t /*rank*/) const override { return own.orders.back(); }
  int64_t operations(const Types& /*inputs*/) const override { return own.operations; }

  std::optional<Dims> input_order(size_t input, const Shape& shape,
                                  const Dims& strides) const override {
    if (input >= own_inputs())
      return unless_packed(shape.size() == 1 ? Dims{0} : own.orders.back(), shape, strides);
    const Dims& order = own.orders[input];
    if (order.empty() && own.takes_gaps) return std::nullopt;
    return unless_packed(order.empty() ? memory_order(shape, strides) : order, shape, strides);
  }
};

}  // namespace

Value native(NativeRoutine routine, const Values& inputs) {
  return inputs[0].graph().add<Native>(inputs, std::move(routine)).result();
}

std::optional<Value> absorb(Op op, const Values& inputs, size_t which) {
  const Value result = inputs[which];
  const auto* routine = result.node->as<Native>();
  if (routine == nullptr || !routine->own.finishes || inputs.size() != 2 ||
      (op == Op::subtract && which == 1)) {
    return std::nullopt;
  }
  FinishPlan finish = routine->finish;
  Values operands = result.node->inputs;
  if (!finish.absorb(op, result, routine->own.orders.back().back(), inputs[1 - which], operands))
    return std::nullopt;
  return result.graph().add<Native>(operands, routine->own, finish).result();
}

Runner native_runner(const RoutineCall& call) {
  const auto* routine = call.as<Native>();
  if (routine == nullptr) return {};
  Runner run = routine->own.compile(call);
  if (!routine->own.finishes) return run;
  return [run, finish = routine->finish, count = routine->own_inputs()](Addresses given) {
    run({given.all, finish.at(given.all.subspan(count))});
  };
}

}  // namespace porcini::cpu
