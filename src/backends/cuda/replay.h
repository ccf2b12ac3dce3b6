#pragma once

#include <mutex>

#include "backends/cuda/context.h"
#include "runtime/backend.h"

namespace porcini::cuda {

/// Replays a program's steps as CUDA graphs.
///
/// A graph fixes its addresses and numbers. So steps run one by one until those come round again,
/// are captured then, and are replayed whenever they recur. No result depends on their doing so.
class Replays {
 public:
  explicit Replays(const Context& context) : context_(context), capture_(context.new_stream()) {}

  /// As `Backend::join`.
  std::unique_ptr<CompiledKernel> join(std::span<const Program::Step> steps,
                                       std::span<const std::unique_ptr<CompiledKernel>> kernels);

 private:
  class Stretch;

  /// What `queue` puts on the stream that it is given. Null if that cannot be captured.
  Owned<CUgraphExec> capture(const std::function<void(CUstream)>& queue);

  const Context& context_;
  /// Not the main stream, which other threads may go on using.
  CUstream capture_;
  std::mutex mutex_;
};

}  // namespace porcini::cuda
