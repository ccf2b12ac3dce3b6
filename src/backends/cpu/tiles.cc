#include "backends/cpu/tiles.h"

#include "backends/cpu/allocator.h"
#include "backends/cpu/threads.h"
#include "transforms/tiles.h"

namespace porcini::cpu {
namespace {

class CompiledTiles final : public CompiledKernel {
 public:
  CompiledTiles(Backend& backend, const RoutineCall& call)
      : call_(call), tiled_(*call.as<Tiled>()) {
    const ThreadCount threads(threads_per_task(tiled_.count));
    for (const Program::Step& step : tiled_.body.steps)
      steps_.push_back(
          std::visit([&](const auto& work) { return backend.compile(work); }, step.work));
  }

  void run(std::byte* const* slots, const Scalar* numbers) const override {
    std::vector<std::byte*> firsts;
    for (const auto* operands : {&call_.inputs, &call_.results}) {
      for (const RoutineCall::Operand& each : *operands) firsts.push_back(each.address(slots));
    }
    run_tasks(tiled_.count, [&](const NextTask& next) {
      const auto arena = allocate_scratch(tiled_.body.arena_bytes);
      std::vector<std::byte*> addresses;
      for (const Program::Slot& slot : tiled_.body.slots)
        addresses.push_back(arena->data() + slot.offset.value_or(0));
      while (const std::optional<int64_t> tile = next()) {
        for (size_t i = 0; i < firsts.size(); ++i)
          addresses[i] = firsts[i] + *tile * tiled_.pitches[i];
        for (const auto& step : steps_) step->run(addresses.data(), numbers);
      }
    });
  }

 private:
  RoutineCall call_;
  const Tiled& tiled_;
  std::vector<std::unique_ptr<CompiledKernel>> steps_;
};

}  // namespace

std::unique_ptr<CompiledKernel> compile_tiles(Backend& backend, const RoutineCall& call) {
  return std::make_unique<CompiledTiles>(backend, call);
}

}  // namespace porcini::cpu
