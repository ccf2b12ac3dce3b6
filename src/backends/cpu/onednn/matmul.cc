#include <array>

#include "backends/cpu/onednn/library.h"
#include "backends/cpu/onednn/products.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu::onednn {
namespace {

/// In multiplications.
constexpr int64_t work_per_thread = 1 << 18;

Operation plan(const Layout& a, const Layout& b, const Layout& result) {
  return {dnnl::matmul::primitive_desc(engine(), a, b, result, attributes()),
          {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
}

/// One matrix of an operand. The stride of an axis of extent 1 is arbitrary, but not to the
/// library.
Layout matrix_layout(const RoutineCall::Operand& operand) {
  const Shape shape(operand.type.shape.end() - 2, operand.type.shape.end());
  const int64_t down = operand.strides[operand.strides.size() - 2];
  const int64_t across = operand.strides.back();
  if (shape[1] == 1 || across == 1) return {shape, float32, {shape[0] == 1 ? shape[1] : down, 1}};
  return {shape, float32, {1, across}};
}

/// Many matrices are shared out among the threads, and a few use all the threads each.
Runner over_batch(const RoutineCall& call) {
  const std::array operands{call.inputs[0], call.inputs[1], call.results[0]};
  const Shape batch(operands[2].type.shape.begin(), operands[2].type.shape.end() - 2);
  const int64_t count = element_count(batch);
  const int64_t threads =
      element_count(operands[2].type.shape) * operands[0].type.shape.back() / work_per_thread;
  const bool is_shared_out = threads_per_task(count) == 1 || threads < 2;
  if (is_shared_out) set_thread_count(1);
  const Operation multiply =
      plan(matrix_layout(operands[0]), matrix_layout(operands[1]), matrix_layout(operands[2]));
  return [=](Addresses given) {
    parallel_for(count, is_shared_out ? threads : 1, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        std::array addresses{given.all[0], given.all[1], given.all[2]};
        for (size_t i = 0; i < addresses.size(); ++i)
          addresses[i] += operands[i].matrix_offset(index) * size_of(DType::f32);
        multiply({addresses});
      }
    });
  };
}

}  // namespace

Runner matmul_runner(const RoutineCall& call) {
  return planned([call] { return over_batch(call); });
}

}  // namespace porcini::cpu::onednn
