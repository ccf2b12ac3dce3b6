#include "runtime/executable.h"

#include <algorithm>
#include <memory_resource>

namespace porcini {
namespace {

/// Some tens of microseconds of work.
constexpr double long_run_points = 1 << 16;

Arguments arguments_for(const Arrays& inputs, int number_count, std::optional<int> donated) {
  Arguments arguments{{}, number_count, donated};
  for (const Array& input : inputs) arguments.strides.push_back(input.layout->strides);
  return arguments;
}

}  // namespace

Executable::Executable(Backend& backend, const Graph& graph, const Arrays& inputs, int number_count,
                       std::optional<int> donated)
    : backend_(backend),
      program_(compile_program(graph, arguments_for(inputs, number_count, donated),
                               backend.capabilities())) {
  double points = 0;
  for (const Program::Step& step : program_.steps) {
    kernels_.push_back(backend.compile(step.kernel));
    points += static_cast<double>(element_count(step.kernel.domain));
  }
  for (int slot = 0; slot < std::ssize(program_.slots); ++slot) {
    if (!program_.slots[slot].is_iota) continue;
    const int64_t bytes = program_.slots[slot].bytes;
    const Dims counts = first_axes(bytes / size_of(DType::i64));
    const auto& buffer = constants_.emplace_back(slot, backend.allocate(bytes)).second;
    backend.upload(buffer->data(), reinterpret_cast<const std::byte*>(counts.data()), bytes);
  }
  is_long_ = points >= long_run_points;
}

Arrays Executable::run(const Arrays& inputs, std::span<const Scalar> numbers) const {
  // A small program's tables fit on the stack.
  std::array<std::byte, 1024> stack;
  std::pmr::monotonic_buffer_resource arena(stack.data(), stack.size());
  std::pmr::vector<std::shared_ptr<Buffer>> buffers(program_.slots.size(), &arena);
  std::pmr::vector<std::byte*> addresses(program_.slots.size(), &arena);
  std::pmr::vector<Scalar> all_numbers(program_.numbers.begin(), program_.numbers.end(), &arena);
  std::ranges::transform(inputs, addresses.begin(), &Array::data);
  std::ranges::copy(numbers, all_numbers.begin());
  for (const auto& [slot, buffer] : constants_) addresses[slot] = (buffers[slot] = buffer)->data();

  for (size_t i = 0; i < kernels_.size(); ++i) {
    const Program::Step& step = program_.steps[i];
    for (const int slot : step.acquire) {
      buffers[slot] = backend_.allocate(program_.slots[slot].bytes);
      addresses[slot] = buffers[slot]->data();
    }
    kernels_[i]->run(addresses.data(), all_numbers.data());
    for (const int slot : step.release) buffers[slot].reset();
  }

  Arrays outputs;
  outputs.reserve(program_.outputs.size());
  for (const auto& [slot, byte_offset, layout] : program_.outputs) {
    if (slot < program_.input_count) {
      outputs.push_back({inputs[slot].buffer, layout, inputs[slot].byte_offset + byte_offset});
    } else {
      // No kernel writes an empty tensor, so none acquired its slot.
      outputs.push_back(
          {buffers[slot] ? buffers[slot] : backend_.allocate(0), layout, byte_offset});
    }
  }
  return outputs;
}

}  // namespace porcini
