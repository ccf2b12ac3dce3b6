#pragma once

#include <atomic>
#include <memory>

#include "backends/cuda/driver.h"
#include "core/buffer.h"

namespace porcini::cuda {

class Pool;
class Uploader;

/// Whether `PORCINI_CUDA_PLAIN=1` asks for no graphs, and for an allocation of the driver's for
/// each value, so that a memory checker knows its bounds.
bool is_plain();

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// What a step asks of its context beside launches. While one is `current` the thread's requests
/// are noted in it; and if it has a `capture` stream, they go to that and to its `scratch`.
struct Rehearsal {
  static inline thread_local Rehearsal* current = nullptr;

  CUstream capture = nullptr;
  std::shared_ptr<Buffer> scratch = {};
  int64_t scratch_bytes = 0;
  int64_t allocated_bytes = 0;
  bool involves_host = false;
};

/// One card's primary context, with the stream that orders our work on it, and its memory pool.
/// Any thread may use it. It is never released, so buffers and modules may be dropped at any time.
class Context {
 public:
  struct Counts {
    std::atomic<int64_t> launches;
    std::atomic<int64_t> replays;
    std::atomic<int64_t> waits;
  };

  Context(const Driver& driver, Card card);
  ~Context();

  /// Makes the context current on this thread, and gives the driver. Raises in a forked child.
  const Driver& enter() const;
  /// As `enter`, for destructors. False in a forked child, or once the driver has shut down.
  bool try_enter() const noexcept;

  const Driver& driver() const { return driver_; }
  const Card& card() const { return card_; }
  Counts& counts() const { return counts_; }

  /// Where this thread's work is to be queued now. It changes while a graph is captured.
  CUstream stream() const;
  /// One more, which lasts for ever. The card prefers its work to that of `stream` if it is urgent.
  CUstream new_stream(bool is_urgent = false) const;

  /// The pool reuses a dropped buffer only after the work that was queued before the drop.
  std::shared_ptr<Buffer> allocate(int64_t bytes) const;
  /// It does not wait for the card, unless that is many uploads behind.
  void upload(std::byte* to, const std::byte* from_host, int64_t bytes) const;
  void download(std::byte* to_host, const std::byte* from, int64_t bytes) const;
  void synchronize() const;

  template <class Handle>
  Owned<Handle> own(Handle handle, const Function<CUresult(Handle)>& destroy) const {
    return {handle, [this, &destroy](Handle each) { try_enter() && destroy(each); }};
  }

 private:
  const Driver& driver_;
  Card card_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  std::unique_ptr<Pool> pool_;
  std::unique_ptr<Uploader> uploader_;
  mutable Counts counts_;
};

/// A point in a stream's work. The context must have been entered.
class Event {
 public:
  explicit Event(const Context& context);

  /// Moves it to the end of what `stream` has been given.
  void record(CUstream stream) const;
  /// What `stream` is given from now on waits for it.
  void hold_back(CUstream stream) const;
  bool has_passed() const;
  void wait() const;

  CUevent handle() const { return event_.get(); }

 private:
  const Context* context_;
  Owned<CUevent> event_;
};

}  // namespace porcini::cuda
