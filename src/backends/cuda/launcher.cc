#include "backends/cuda/launcher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <optional>

#include "backends/cuda/schedule.h"
#include "backends/cuda/source.h"

namespace porcini::cuda {
namespace {

std::byte* origin(const Transfer& transfer, std::byte* const* slots) {
  return slots[transfer.access.slot] + transfer.access.offset * size_of(transfer.dtype);
}

/// A kernel, compiled under one assumption about its slots.
class Variant {
 public:
  Variant(const Kernel& kernel, Alignment slots, Modules& modules)
      : context_(modules.context()),
        structure_(choose_structure(kernel, slots)),
        schedule_(make_schedule(kernel, structure_)),
        module_(modules.get(generate_source(kernel, structure_))) {
    for (const Instruction& instruction : kernel.instructions) {
      if (instruction.opcode == Opcode::number) numbers_.push_back(instruction.number);
    }
  }

  bool accepts(std::byte* const* slots) const {
    return std::ranges::all_of(structure_.transfers, [&](const Transfer& each) {
      return each.pattern != Pattern::vector || std::bit_cast<int64_t>(origin(each, slots)) %
                                                        each.vector_alignment(structure_.width) ==
                                                    0;
    });
  }

  void run(std::byte* const* slots, const Scalar* numbers) const {
    std::vector<Operand> operands;
    operands.reserve(structure_.transfers.size());
    for (const Transfer& each : structure_.transfers) {
      operands.push_back({origin(each, slots), each.access.strides.back(), each.indexed.extent,
                          each.indexed.stride});
    }
    static_assert(sizeof(Number) == Scalar::capacity);
    std::vector<Number> values(numbers_.size() + 1);
    for (size_t i = 0; i < numbers_.size(); ++i) values[i] = numbers[numbers_[i]].as<Number>();

    const std::shared_ptr<Buffer> scratch =
        schedule_.scratch_bytes == 0 ? nullptr : context_.allocate(schedule_.scratch_bytes);
    for (Grid grid : schedule_.grids) {
      if (scratch) grid.launch.scratch = scratch->data();
      // The driver only reads them.
      std::array<void*, 5> parameters{&grid.launch, operands.data(), values.data(),
                                      const_cast<Axis*>(schedule_.axes.data()),
                                      const_cast<long*>(schedule_.strides.data())};
      module_->launch(grid.item_blocks, grid.parts, block_threads, parameters.data());
    }
  }

 private:
  const Context& context_;
  Structure structure_;
  Schedule schedule_;
  std::shared_ptr<const Module> module_;
  std::vector<int> numbers_;
};

/// Slots usually start where an allocation does. The variant for those that do not is compiled when
/// one first turns up.
class Launcher final : public CompiledKernel {
 public:
  Launcher(Kernel kernel, Modules& modules)
      : kernel_(std::move(kernel)),
        modules_(modules),
        usual_(kernel_, Alignment::vector, modules) {}

  void run(std::byte* const* slots, const Scalar* numbers) const override {
    (usual_.accepts(slots) ? usual_ : misaligned()).run(slots, numbers);
  }

 private:
  const Variant& misaligned() const {
    modules_.context().enter();  // A forked child must raise before it waits for a lock.
    const std::lock_guard lock(mutex_);
    if (!misaligned_) misaligned_.emplace(kernel_, Alignment::element, modules_);
    return *misaligned_;
  }

  Kernel kernel_;
  Modules& modules_;
  Variant usual_;
  mutable std::mutex mutex_;
  mutable std::optional<Variant> misaligned_;
};

}  // namespace

std::unique_ptr<CompiledKernel> make_launcher(const Kernel& kernel, Modules& modules) {
  return std::make_unique<Launcher>(kernel, modules);
}

}  // namespace porcini::cuda
