#include "backends/cuda/routines/routines.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "backends/cuda/libraries/cublas.h"
#include "backends/cuda/libraries/cudnn.h"
#include "backends/cuda/routines/attention.h"
#include "backends/cuda/routines/products.h"
#include "core/error.h"
#include "ir/rewrite.h"
#include "primitives/pooling.h"
#include "primitives/statistics.h"

namespace porcini::cuda {
namespace {

/// One block takes a row of a softmax. The definition shares a longer one among several.
constexpr int64_t longest_row = 1 << 16;

class CompiledRoutine final : public CompiledKernel {
 public:
  CompiledRoutine(const RoutineCall& call, Runner runner)
      : runner_(std::move(runner)), operands_(call.inputs) {
    operands_.insert(operands_.end(), call.results.begin(), call.results.end());
  }

  void run(std::byte* const* slots, const Scalar* /*numbers*/) const override {
    Buffers buffers{};
    for (size_t i = 0; i < operands_.size(); ++i) buffers.at[i] = operands_[i].address(slots);
    runner_(buffers);
  }

 private:
  Runner runner_;
  std::vector<RoutineCall::Operand> operands_;
};

Runner kernel_runner(const RoutineCall& call, Modules& modules) {
  for (const auto find :
       {ordering_runner, pooling_runner, regions_runner, scan_runner, softmax_runner}) {
    if (Runner runner = find(call, modules)) return runner;
  }
  return {};
}

/// Of those that have a definition.
bool has_kernel(const Node& node) {
  if (const auto* unpool = node.as<Unpool>()) return unpool->windows.has_value();
  const auto* softmax = node.as<Softmax>();
  if (softmax == nullptr) return node.as<MaxPool>() != nullptr;
  const Shape& shape = node.types[0].shape;
  return softmax->axes == Dims{rank_of(shape) - 1} && shape.back() <= longest_row;
}

std::optional<Values> adopt_routine(const Node& node, const Values& inputs) {
  if (!std::ranges::all_of(inputs, &Value::size) || node.result().size() == 0) return std::nullopt;
  Graph& graph = inputs[0].graph();
  const DType dtype = inputs[0].dtype();
  if (const auto* product = node.as<MatMul>(); product != nullptr && !dtypes::integers.has(dtype)) {
    return graph.add<StridedMatMul>(inputs, *product).results();
  }
  if (!dtypes::floats.has(dtype)) return std::nullopt;
  if (const auto* convolution = node.as<Convolution>()) {
    return Values{convolve_channels_last(*convolution, inputs)};
  }
  if (has_kernel(node)) return replicate(graph, node, inputs);
  return std::nullopt;
}

/// The first release whose attention has been checked, and the first cards that have it.
constexpr size_t attention_release = 92800;
constexpr int attention_architecture = 80;

bool has_attention(const Card& card, const LibrarySearch& search) {
  const char* wish = std::getenv("PORCINI_FUSED_ATTENTION");
  if (wish != nullptr && std::string_view(wish) == "0") return false;
  try {
    return card.architecture >= attention_architecture &&
           Cudnn{search.cudnn()}.version() >= attention_release;
  } catch (const Error&) {
    return false;  // cuBLAS alone will do.
  }
}

}  // namespace

Routines::Routines(Modules& modules, LibrarySearch search)
    : modules_(modules),
      search_(search),
      has_attention_(has_attention(modules.context().card(), search)) {}

template <class Handle>
Handle& Routines::opened(std::shared_ptr<Handle>& handle) {
  modules_.context().enter();  // A forked child must raise before it waits for a lock.
  const std::lock_guard lock(mutex_);
  if (!handle) handle = std::make_shared<Handle>(modules_.context(), search_);
  return *handle;
}

std::unique_ptr<CompiledKernel> Routines::compile(const RoutineCall& call) {
  Runner runner;
  if (call.as<StridedMatMul>() != nullptr) {
    runner = opened(blas_).runner(call);
  } else if (call.as<ChannelsLastConvolution>() != nullptr || call.as<Attention>() != nullptr) {
    runner = opened(dnn_).runner(call);
  } else {
    runner = kernel_runner(call, modules_);
  }
  return runner ? std::make_unique<CompiledRoutine>(call, std::move(runner)) : nullptr;
}

Capabilities Routines::added_to(Capabilities capabilities) const {
  capabilities.adopt = adopt_routine;
  if (has_attention_) capabilities.specialize = fuse_attention;
  return capabilities;
}

}  // namespace porcini::cuda
