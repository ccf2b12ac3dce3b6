#include "runtime/executable.h"

#include <algorithm>
#include <memory_resource>

#include "runtime/hosted.h"
#include "runtime/looping.h"
#include "runtime/profile.h"
#include "transforms/loop.h"

namespace porcini {
namespace {

/// Some tens of microseconds of work.
constexpr double long_run_points = 1 << 16;

Arguments arguments_for(const Arrays& inputs, int number_count, std::optional<int> donated) {
  Arguments arguments{{}, number_count, donated};
  for (const Array& input : inputs) arguments.strides.push_back(input.layout->strides);
  return arguments;
}

std::unique_ptr<CompiledKernel> compile(Backend& backend, const Kernel& kernel) {
  return backend.compile(kernel);
}

std::unique_ptr<CompiledKernel> compile(Backend& backend, const RoutineCall& call) {
  if (call.as<Loop>() != nullptr) return compile_loop(backend, call);
  auto own = backend.compile(call);
  return own ? std::move(own) : on_the_host(backend, call);
}

}  // namespace

Executable::Executable(Backend& backend, const Graph& graph, const Arrays& inputs, int number_count,
                       std::optional<int> donated)
    : backend_(backend),
      program_(compile_program(graph, arguments_for(inputs, number_count, donated),
                               backend.capabilities())) {
  double points = 0;
  for (const Program::Step& step : program_.steps) {
    kernels_.push_back(
        std::visit([&](const auto& work) { return compile(backend, work); }, step.work));
    points += step.is_kernel() ? static_cast<double>(element_count(step.kernel().domain))
                               : long_run_points;
  }
  is_long_ = points >= long_run_points;
}

void Executable::run_steps(std::span<std::byte*> addresses,
                           std::span<std::shared_ptr<Buffer>> buffers,
                           const Scalar* numbers) const {
  for (size_t i = 0; i < kernels_.size(); ++i) {
    const Program::Step& step = program_.steps[i];
    for (const int slot : step.acquire) {
      if (addresses[slot] != nullptr) continue;
      buffers[slot] = backend_.allocate(program_.slots[slot].bytes);
      addresses[slot] = buffers[slot]->data();
    }
    if (is_profiling()) {
      profile_step(step, [&] {
        kernels_[i]->run(addresses.data(), numbers);
        backend_.synchronize();
      });
    } else {
      kernels_[i]->run(addresses.data(), numbers);
    }
    for (const int slot : step.release) buffers[slot].reset();
  }
}

void Executable::run_into(std::span<std::byte* const> inputs,
                          std::span<std::byte* const> outputs) const {
  std::vector<std::shared_ptr<Buffer>> buffers(program_.slots.size());
  std::vector<std::byte*> addresses(program_.slots.size());
  std::ranges::copy(inputs, addresses.begin());
  for (size_t i = 0; i < outputs.size(); ++i) addresses[program_.outputs[i].slot] = outputs[i];
  run_steps(addresses, buffers, program_.numbers.data());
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
  run_steps(addresses, buffers, all_numbers.data());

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
