#pragma once

#include <memory>
#include <string>

#include "backends/cuda/driver.h"
#include "core/buffer.h"

namespace porcini::cuda {

/// One card's primary context, with the stream that orders all our work on it, and its memory pool.
/// Any thread may use it. It is never released, so buffers and modules may be dropped at any time.
class Context {
 public:
  Context(const Driver& driver, Card card);

  /// Makes the context current on this thread, and gives the driver. Raises in a forked child.
  const Driver& enter() const;
  /// As `enter`, for destructors. False in a forked child, or once the driver has shut down.
  bool try_enter() const noexcept;

  const Driver& driver() const { return driver_; }
  CUstream stream() const { return stream_; }

  /// The pool reuses a dropped buffer only after the work that was queued before the drop.
  std::shared_ptr<Buffer> allocate(int64_t bytes) const;
  void upload(std::byte* to, const std::byte* from_host, int64_t bytes) const;
  void download(std::byte* to_host, const std::byte* from, int64_t bytes) const;
  void synchronize() const;

 private:
  CUdeviceptr reserve(size_t bytes) const;

  const Driver& driver_;
  Card card_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  CUmemoryPool pool_ = nullptr;
};

/// A compiled kernel, loaded on a card.
class Module {
 public:
  Module(const Context& context, const std::string& cubin, const char* entry);

  /// Queues a grid of `x` by `y` blocks. The parameters are copied before it returns.
  void launch(unsigned x, unsigned y, unsigned threads, void** parameters) const;

 private:
  struct Unload {
    const Context* context;
    void operator()(CUmodule module) const;
  };

  const Context& context_;
  std::unique_ptr<std::remove_pointer_t<CUmodule>, Unload> module_;
  CUfunction function_ = nullptr;
};

}  // namespace porcini::cuda
