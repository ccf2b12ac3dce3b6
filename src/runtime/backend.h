#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/buffer.h"
#include "core/scalar.h"
#include "transforms/program.h"

namespace porcini {

/// A kernel or a routine, ready to run on one device. Several threads may run it at once.
class CompiledKernel {
 public:
  virtual ~CompiledKernel() = default;

  /// `slots` and `numbers` are indexed as the kernel's instructions say. A slot's address is
  /// aligned to its element, and no further.
  virtual void run(std::byte* const* slots, const Scalar* numbers) const = 0;

  /// Whether a run does more than give the device its work.
  virtual bool involves_host() const { return false; }
};

/// One device's memory and kernels. Work may run behind the caller, but in the order given, and
/// a buffer may be dropped while work that uses it is pending.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;
  virtual Capabilities capabilities() const = 0;
  virtual std::unique_ptr<CompiledKernel> compile(const Kernel& kernel) = 0;
  /// Null if it lacks the routine.
  virtual std::unique_ptr<CompiledKernel> compile(const RoutineCall& call) = 0;
  /// What runs these `kernels` of these consecutive `steps` quicker than running each would, or
  /// null. They outlive it, none involves the host, and all their slots have memory when it runs.
  virtual std::unique_ptr<CompiledKernel> join(
      std::span<const Program::Step> /*steps*/,
      std::span<const std::unique_ptr<CompiledKernel>> /*kernels*/) {
    return nullptr;
  }

  /// Raises a memory error if there is no room. `bytes` may be zero.
  virtual std::shared_ptr<Buffer> allocate(int64_t bytes) = 0;
  /// Both return once the host's memory may be used again.
  virtual void upload(std::byte* to, const std::byte* from_host, int64_t bytes) = 0;
  virtual void download(std::byte* to_host, const std::byte* from, int64_t bytes) = 0;
  /// Waits for all pending work.
  virtual void synchronize() = 0;
};

/// Makes `backend`, which must outlive all use, the one that operators run on.
/// The CPU's must be the first: it holds the host's side of every transfer.
void use_backend(Backend& backend);

/// Leaves the choice open until an operator needs it, since starting a GPU is slow and cannot be
/// undone. `choose` then calls `use_backend`.
void choose_backend_later(std::function<void()> choose);

Backend& current_backend();
/// The back end last used for `device`.
Backend& backend_of(Device device);

}  // namespace porcini
