#include "backends/cpu/cpu_backend.h"

#include <hwy/targets.h>

#include <cstring>

#include "backends/cpu/allocator.h"
#include "backends/cpu/interpreter.h"
#include "backends/cpu/routines/native.h"
#include "backends/cpu/routines/products.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/tiles.h"
#include "primitives/statistics.h"
#include "transforms/tiles.h"

namespace porcini::cpu {
namespace {

/// The softmax routine takes rows that fill a vector, and few enough to sum well in float32.
std::optional<Value> specialize(const Node& node, const Values& inputs, bool is_last_steady) {
  const auto* softmax = node.as<Softmax>();
  if (softmax == nullptr) return specialize_product(node, inputs, is_last_steady);
  const Value x = inputs[0];
  const bool suits =
      softmax->axes == Dims{x.rank() - 1} && x.shape().back() >= 16 && x.shape().back() <= 1 << 16;
  return suits ? std::nullopt : std::optional(softmax->define(inputs)[0]);
}

class CpuBackend final : public Backend {
 public:
  Device device() const override { return Device::cpu; }
  Capabilities capabilities() const override {
    return {.patterns = true,
            .mixed_reductions = true,
            .in_place = true,
            .arena = !is_sanitized,
            .tiles = true,
            .recomputes = true,
            .narrows = true,
            .library = true,
            .specialize = specialize,
            .absorb = absorb};
  }

  std::unique_ptr<CompiledKernel> compile(const Kernel& kernel) override {
    return std::make_unique<Interpreter>(kernel);
  }
  std::unique_ptr<CompiledKernel> compile(const RoutineCall& call) override {
    return call.as<Tiled>() != nullptr ? compile_tiles(*this, call) : compile_routine(call);
  }

  std::shared_ptr<Buffer> allocate(int64_t bytes) override { return cpu::allocate(bytes); }

  void upload(std::byte* to, const std::byte* from_host, int64_t bytes) override {
    download(to, from_host, bytes);
  }
  void download(std::byte* to_host, const std::byte* from, int64_t bytes) override {
    if (bytes > 0) std::memcpy(to_host, from, bytes);
  }
  void synchronize() override {}
};

}  // namespace

Backend& backend() {
  static CpuBackend instance;
  return instance;
}

std::string_view instruction_set() {
  const int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(usable & -usable);  // The best has the lowest bit.
}

}  // namespace porcini::cpu
