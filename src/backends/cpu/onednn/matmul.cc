#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/allocator.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/onednn/library.h"
#include "backends/cpu/onednn/products.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu::onednn {
namespace {

/// One matrix of an operand. The stride of an axis of extent 1 is arbitrary, but not to the
/// library.
Layout matrix_layout(const RoutineCall::Operand& operand) {
  const Shape shape(operand.type.shape.end() - 2, operand.type.shape.end());
  const int64_t down = operand.strides[operand.strides.size() - 2];
  const int64_t across = operand.strides.back();
  if (shape[1] == 1 || across == 1) return {shape, float32, {shape[0] == 1 ? shape[1] : down, 1}};
  return {shape, float32, {1, across}};
}

/// Without AVX-512 the library reads the inputs of a narrow product where they lie. Terms that are
/// a multiple of 1 KiB apart then crowd into a few sets of the cache, which can halve its speed. So
/// such an input is first copied, with a gap after each row.
class Spreader {
 public:
  /// Changes the strides of that input to those of its copy, if it is to have one.
  Spreader(RoutineCall& call, size_t input) {
    Dims& strides = call.inputs[input].strides;
    int64_t& pitch = strides[strides.size() - 1 - input];
    const Shape sides(call.results[0].type.shape.end() - 2, call.results[0].type.shape.end());
    const bool is_narrow = std::ranges::min(sides) < 512;
    const bool repays = sides[1 - input] >= 128 && sides[input] >= gap;
    if (dnnl::get_effective_cpu_isa() >= dnnl::cpu_isa::avx512_core || !is_narrow || !repays ||
        pitch % 256 != 0 || strides[strides.size() - 2 + input] != 1) {
      return;
    }
    size_ = {call.inputs[0].type.shape.back(), sides[input]};
    pitch_ = std::exchange(pitch, size_.columns + gap);
  }

  /// Points `address` at the copy, which lasts as long as the result.
  std::shared_ptr<Buffer> operator()(std::byte*& address) const {
    if (size_.rows == 0) return nullptr;
    auto copy = allocate_scratch(size_.rows * (size_.columns + gap) * size_of(DType::f32));
    const auto* const from = reinterpret_cast<const float*>(std::exchange(address, copy->data()));
    auto* const to = reinterpret_cast<float*>(address);
    parallel_for(size_.rows, threads_for(size_.size()), [&](int64_t begin, int64_t end) {
      find_copy(DType::f32, false)(to + begin * (size_.columns + gap), {size_.columns + gap, 1},
                                   from + begin * pitch_, {pitch_, 1},
                                   {end - begin, size_.columns});
    });
    return copy;
  }

 private:
  static constexpr int64_t gap = cache_line / sizeof(float);
  Block size_{0, 0};
  int64_t pitch_ = 0;
};

/// Many matrices are shared out among the threads, and a few use all the threads each.
Runner over_batch(RoutineCall call) {
  const std::array operands{call.inputs[0], call.inputs[1], call.results[0]};
  const int64_t count = operands[2].matrix_count();
  const int64_t threads =
      threads_for_product(element_count(operands[2].type.shape) * operands[0].type.shape.back());
  const bool is_shared_out = threads_per_task(count) == 1 || threads < 2;
  if (is_shared_out) set_thread_count(1);
  const std::array spread{Spreader(call, 0), Spreader(call, 1)};
  const Operation multiply(
      dnnl::matmul::primitive_desc(engine(), matrix_layout(call.inputs[0]),
                                   matrix_layout(call.inputs[1]), matrix_layout(call.results[0]),
                                   attributes()),
      {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST});
  return [=](Addresses given) {
    parallel_for(count, is_shared_out ? threads : 1, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        std::array addresses{given.all[0], given.all[1], given.all[2]};
        for (size_t i = 0; i < addresses.size(); ++i)
          addresses[i] += operands[i].matrix_offset(index) * size_of(DType::f32);
        const std::array copies{spread[0](addresses[0]), spread[1](addresses[1])};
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
