#include "backends/cuda/replay.h"

#include <algorithm>
#include <list>
#include <set>

#include "backends/cuda/libraries/tf32.h"
#include "core/scoped.h"

namespace porcini::cuda {
namespace {

/// Fewer steps are launched as quickly one by one.
constexpr size_t fewest_steps = 4;
/// Parameters that are not written in place go back and forth, and so may batches.
constexpr size_t most_variants = 8;
/// A capture costs about as much as this many replays save.
constexpr int64_t capture_cost = 8;

}  // namespace

class Replays::Stretch final : public CompiledKernel {
 public:
  Stretch(Replays& replays, std::span<const Program::Step> steps,
          std::span<const std::unique_ptr<CompiledKernel>> kernels)
      : replays_(replays), context_(replays.context_), kernels_(kernels) {
    std::set<int> slots;
    for (const Program::Step& step : steps) {
      for (const Program::Use use : step.uses()) slots.insert(use.slot);
      if (!step.is_kernel()) continue;
      for (const Instruction& each : step.kernel().instructions) {
        if (each.opcode == Opcode::number) numbers_.push_back(each.number);
      }
    }
    slots_.assign(slots.begin(), slots.end());
  }

  void run(std::byte* const* slots, const Scalar* numbers) const override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || credit_ <= 0) {
      for (const auto& kernel : kernels_) kernel->run(slots, numbers);
    } else if (!replay(slots, numbers)) {
      Rehearsal rehearsal;
      scratch_bytes_ = rehearse(rehearsal, slots, numbers);
      if (rehearsal.involves_host) credit_ = 0;
    }
  }

 private:
  struct Variant {
    std::vector<std::byte*> addresses;
    std::vector<Scalar> numbers;
    Owned<CUgraphExec> graph = {};
  };

  /// Runs each step. Returns the most memory that one of them allocated.
  int64_t rehearse(Rehearsal& rehearsal, std::byte* const* slots, const Scalar* numbers) const {
    const Scoped scope(Rehearsal::current, &rehearsal);
    int64_t most = 0;
    for (const auto& kernel : kernels_) {
      kernel->run(slots, numbers);
      most = std::max(most, std::exchange(rehearsal.allocated_bytes, 0));
    }
    return most;
  }

  /// Whether it was there before. Either way it is the first of the variants now.
  bool recall(Variant wanted) const {
    const auto found = std::ranges::find_if(variants_, [&](const Variant& each) {
      return each.addresses == wanted.addresses && each.numbers == wanted.numbers;
    });
    if (found != variants_.end()) {
      variants_.splice(variants_.begin(), variants_, found);
      return true;
    }
    if (variants_.size() == most_variants) variants_.pop_back();
    variants_.push_front(std::move(wanted));
    return false;
  }

  bool replay(std::byte* const* slots, const Scalar* numbers) const {
    const Driver& driver = context_.enter();
    const std::shared_ptr<Buffer> scratch = context_.allocate(scratch_bytes_);
    Variant wanted{{scratch->data()},
                   {allows_tf32.in_matmul.load(), allows_tf32.in_convolution.load()}};
    for (const int slot : slots_) wanted.addresses.push_back(slots[slot]);
    for (const int number : numbers_) wanted.numbers.push_back(numbers[number]);
    if (!recall(std::move(wanted))) return false;

    Owned<CUgraphExec>& graph = variants_.front().graph;
    if (!graph) {
      graph = replays_.capture([&](CUstream stream) {
        Rehearsal rehearsal{stream, scratch, scratch_bytes_};
        rehearse(rehearsal, slots, numbers);
      });
      credit_ = graph ? credit_ - capture_cost : 0;
      if (!graph) return false;
    }
    driver.call(driver.graph_launch, graph.get(), context_.stream());
    ++credit_;
    ++context_.counts().replays;
    return true;
  }

  Replays& replays_;
  const Context& context_;
  std::span<const std::unique_ptr<CompiledKernel>> kernels_;
  std::vector<int> slots_;
  std::vector<int> numbers_;

  mutable std::mutex mutex_;
  /// The most recent first.
  mutable std::list<Variant> variants_;
  mutable int64_t scratch_bytes_ = 0;
  /// Steps whose graphs do not repay their capture, or cannot be had, run one by one for good.
  mutable int64_t credit_ = 2 * most_variants * capture_cost;
};

std::unique_ptr<CompiledKernel> Replays::join(
    std::span<const Program::Step> steps,
    std::span<const std::unique_ptr<CompiledKernel>> kernels) {
  if (steps.size() < fewest_steps || is_plain()) return nullptr;
  return std::make_unique<Stretch>(*this, steps, kernels);
}

Owned<CUgraphExec> Replays::capture(const std::function<void(CUstream)>& queue) {
  const Driver& driver = context_.driver();
  const std::lock_guard lock(mutex_);
  // In the other modes, a library that allocates for itself would fail.
  driver.call(driver.capture_begin, capture_, CU_STREAM_CAPTURE_MODE_RELAXED);
  bool is_whole = true;
  try {
    queue(capture_);
  } catch (const std::exception&) {
    is_whole = false;  // If the fault is not the capture's, it shows when the steps run.
  }
  CUgraph graph = nullptr;
  if (driver.capture_end(capture_, &graph) != CUDA_SUCCESS) return nullptr;
  const Owned<CUgraph> owner = context_.own(graph, driver.graph_destroy);
  CUgraphExec ready = nullptr;
  if (!is_whole || driver.graph_instantiate(&ready, graph, 0) != CUDA_SUCCESS) return nullptr;
  return context_.own(ready, driver.graph_release);
}

}  // namespace porcini::cuda
