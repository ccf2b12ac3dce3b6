#include "runtime/executable.h"

#include <pthread.h>

#include <algorithm>
#include <memory_resource>

#include "core/bounded_cache.h"
#include "core/error.h"
#include "runtime/communicator.h"
#include "runtime/hosted.h"
#include "runtime/interruption.h"
#include "runtime/looping.h"
#include "runtime/profile.h"
#include "transforms/loop.h"

namespace porcini {
namespace {

/// Some tens of microseconds of work.
constexpr double long_run_points = 1 << 16;
/// Joined steps hold their memory together, and all wait for a transfer that one of them needs.
constexpr size_t longest_stretch = 32;

/// What a prologue gave. It may be as large as a model's weights, so only a few are kept.
struct Prepared {
  std::string stamp;
  Arrays arrays;
};
using PreparedCache = BoundedCache<std::shared_ptr<const Prepared>>;
PreparedCache* new_prepared_cache() { return new PreparedCache(8); }

/// A forked child starts afresh, since another thread may have held the lock.
PreparedCache& prepared() {
  static PreparedCache* cache = new_prepared_cache();
  [[maybe_unused]] static const int fork_hook =
      pthread_atfork(nullptr, nullptr, [] { cache = new_prepared_cache(); });
  return *cache;
}

std::string key_of(const Executable& prologue) { return text(&prologue); }

Arguments with_strides(Arguments arguments, const Arrays& inputs) {
  for (const Array& input : inputs) arguments.strides.push_back(input.layout->strides);
  return arguments;
}

std::unique_ptr<CompiledKernel> compile(Backend& backend, const Kernel& kernel) {
  return backend.compile(kernel);
}

/// Null for a collective, which is the communicator's to run.
std::unique_ptr<CompiledKernel> compile(Backend& backend, const RoutineCall& call) {
  if (call.as<Collective>() != nullptr) return nullptr;
  if (call.as<Loop>() != nullptr) return compile_loop(backend, call);
  auto own = backend.compile(call);
  return own ? std::move(own) : on_the_host(backend, call);
}

/// Throws the error that is being handled again, as one of the last call that `step` serves.
[[noreturn]] void blame(const Program::Step& step, const Error& error) {
  if (step.origins.empty()) throw;
  const Origin& call = *step.origins.back();
  fail(error.kind(), call.location, call.location.empty() ? "" : ": ", call.name, ": ",
       error.what());
}

}  // namespace

/// Where each slot lies during one run.
class Executable::Memory {
 public:
  Memory(Backend& backend, const Program& program)
      : buffers(program.slots.size(), &tables),
        addresses(program.slots.size(), &tables),
        backend_(backend),
        program_(program) {}

  /// Before step `index`. A slot that has an address keeps it.
  void provide_for(size_t index) {
    if (index == 0 && program_.arena_bytes > 0) share_out_arena();
    const size_t end = index == program_.commit ? program_.steps.size() : index + 1;
    for (size_t next = index; next < end && index <= program_.commit; ++next) {
      for (const int slot : program_.steps[next].acquire) acquire(slot);
      for (const auto [from, to] : program_.steps[next].handovers) {
        const bool is_early = from < program_.input_count && next < program_.commit;
        if (is_early || !buffers[from] || addresses[to] != nullptr) {
          acquire(to);
        } else {
          addresses[to] = (buffers[to] = buffers[from])->data();
        }
      }
    }
  }

 private:
  // A small program's tables fit on the stack.
  std::array<std::byte, 1024> stack_;

 public:
  std::pmr::monotonic_buffer_resource tables{stack_.data(), stack_.size()};
  /// Null for memory that the run may not reuse.
  std::pmr::vector<std::shared_ptr<Buffer>> buffers;
  std::pmr::vector<std::byte*> addresses;

 private:
  void share_out_arena() {
    arena_ = backend_.allocate(program_.arena_bytes);
    for (size_t slot = 0; slot < addresses.size(); ++slot) {
      if (const auto offset = program_.slots[slot].offset)
        addresses[slot] = arena_->data() + *offset;
    }
  }

  void acquire(int slot) {
    if (addresses[slot] != nullptr) return;
    addresses[slot] = (buffers[slot] = backend_.allocate(program_.slots[slot].bytes))->data();
  }

  Backend& backend_;
  const Program& program_;
  std::shared_ptr<Buffer> arena_;
};

Executable::Executable(Backend& backend, const Graph& graph, const Arrays& inputs,
                       Arguments arguments)
    : Executable(backend, compile_program(graph, with_strides(std::move(arguments), inputs),
                                          backend.capabilities())) {}

Executable::Executable(Backend& backend, Program program)
    : backend_(backend), program_(std::move(program)) {
  if (program_.prologue) prologue_ = std::make_unique<Executable>(backend, *program_.prologue);
  double points = 0;
  for (const Program::Step& step : program_.steps) {
    kernels_.push_back(
        std::visit([&](const auto& work) { return compile(backend, work); }, step.work));
    points += step.is_kernel() ? static_cast<double>(element_count(step.kernel().domain))
                               : long_run_points;
  }
  is_long_ = points >= long_run_points || (prologue_ && prologue_->is_long_);
  join_steps();
}

void Executable::join_steps() {
  const auto can_join = [&](size_t i) {
    return i < kernels_.size() && kernels_[i] && !kernels_[i]->involves_host();
  };
  for (size_t first = 0, end = 0; first < kernels_.size(); first = std::max(end, first + 1)) {
    for (end = first; end < first + longest_stretch && can_join(end);) ++end;
    auto joined = backend_.join(std::span(program_.steps).subspan(first, end - first),
                                std::span(kernels_).subspan(first, end - first));
    if (joined) stretches_.push_back({first, end, std::move(joined)});
  }
}

Executable::~Executable() {
  if (prologue_) prepared().forget(key_of(*prologue_));
}

void Executable::run_steps(Memory& memory, const Scalar* numbers) const {
  std::byte* const* const addresses = memory.addresses.data();
  Transfers transfers(backend_);
  auto stretch = is_profiling() ? stretches_.end() : stretches_.begin();
  for (size_t i = 0, released = 0; i < kernels_.size(); ++i) {
    const Program::Step& step = program_.steps[i];
    const bool is_joined = stretch != stretches_.end() && i >= stretch->first;
    if (between_steps != nullptr && i <= program_.commit) between_steps();
    try {
      memory.provide_for(i);
      transfers.make_way_for(step);
      if (is_joined && i + 1 < stretch->end) continue;
      const auto run = [&] {
        if (is_joined) return stretch->kernel->run(addresses, numbers);
        if (kernels_[i]) return kernels_[i]->run(addresses, numbers);
        transfers.start(std::get<RoutineCall>(step.work), addresses, memory.buffers);
      };
      if (is_profiling()) {
        profile_step(step, [&] {
          run();
          transfers.finish();
          backend_.synchronize();
        });
      } else {
        run();
      }
    } catch (const Error& error) {
      if (is_joined && i + 1 == stretch->end) throw;  // It may be any of theirs.
      blame(step, error);
    }
    if (is_joined) ++stretch;
    for (; released <= i; ++released) {
      for (const int slot : program_.steps[released].release) memory.buffers[slot].reset();
    }
  }
}

void Executable::run_into(std::span<std::byte* const> inputs,
                          std::span<std::byte* const> outputs) const {
  Memory memory(backend_, program_);
  std::ranges::copy(inputs, memory.addresses.begin());
  for (size_t i = 0; i < outputs.size(); ++i)
    memory.addresses[program_.outputs[i].slot] = outputs[i];
  run_steps(memory, program_.numbers.data());
}

Arrays Executable::with_prepared(Arrays inputs, const std::string& stamp) const {
  const std::string key = key_of(*prologue_);
  const auto prepare = [&] {
    return std::make_shared<const Prepared>(Prepared{stamp, prologue_->run(inputs)});
  };
  std::shared_ptr<const Prepared> found = stamp.empty() ? prepare() : prepared().get(key, prepare);
  while (found->stamp != stamp) {
    found = nullptr;
    prepared().forget(key);
    found = prepared().get(key, prepare);
  }
  inputs.insert(inputs.end(), found->arrays.begin(), found->arrays.end());
  return inputs;
}

Arrays Executable::run(const Arrays& inputs, std::span<const Scalar> numbers,
                       const Occasion& occasion) const {
  return prologue_ ? run_prepared(with_prepared(inputs, occasion.stamp), numbers, occasion)
                   : run_prepared(inputs, numbers, occasion);
}

Arrays Executable::run_prepared(const Arrays& inputs, std::span<const Scalar> numbers,
                                const Occasion& occasion) const {
  Memory memory(backend_, program_);
  auto& buffers = memory.buffers;
  std::pmr::vector<Scalar> all_numbers(program_.numbers.begin(), program_.numbers.end(),
                                       &memory.tables);
  std::ranges::transform(inputs, memory.addresses.begin(), &Array::data);
  std::ranges::copy(numbers, all_numbers.begin());
  for (size_t i = 0; i < occasion.expired.size(); ++i) {
    if (occasion.expired[i] && inputs[i].byte_offset == 0) buffers[i] = inputs[i].buffer;
  }
  run_steps(memory, all_numbers.data());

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
