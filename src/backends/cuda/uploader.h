#pragma once

#include <list>
#include <mutex>

#include "backends/cuda/context.h"

namespace porcini::cuda {

/// Copies to the card through a ring of page-locked stages, so that the caller need not wait.
///
/// Work that is still queued may use the target's memory. So a large upload crosses the bus on a
/// stream of its own, meanwhile, to a landing place; the main stream then moves it from there.
class Uploader {
 public:
  explicit Uploader(const Context& context) : context_(context), stream_(context.new_stream()) {}

  /// The context must have been entered.
  void upload(std::byte* to, const std::byte* from_host, int64_t bytes);

 private:
  struct Stage {
    /// Passes when the stage may be filled again.
    Event event;
    void* pinned = nullptr;
    std::shared_ptr<Buffer> landing = {};
  };

  Stage& next_stage();
  void send_aside(Stage& stage, CUdeviceptr to, size_t bytes);

  const Context& context_;
  CUstream stream_;
  std::mutex mutex_;
  /// The least recently used first.
  std::list<Stage> stages_;
};

}  // namespace porcini::cuda
