#pragma once

#include <span>

#include "primitives/collectives.h"
#include "runtime/backend.h"
#include "transforms/program.h"

namespace porcini {

/// This process's link to the other ranks, for the memory of one device.
class Communicator {
 public:
  struct Transfer {
    const Collective& collective;
    /// In one that folds, its elements have four bytes or more.
    DType dtype;
    std::span<std::byte> input;
    std::span<std::byte> result;
  };
  /// Returns once the transfer no longer needs its memory. It must not raise.
  using Wait = std::function<void()>;

  virtual ~Communicator() = default;

  /// Transfers happen in the order of the calls. It gives nothing to wait for if the device's later
  /// work will find this one done.
  virtual Wait start(const Transfer& transfer) = 0;
};

/// Null takes it away. A GPU without one goes through the CPU's. No program may be running.
void use_communicator(Device device, std::unique_ptr<Communicator> communicator);

/// The collectives that one run of a program has started, and that go on behind its later steps.
class Transfers {
 public:
  explicit Transfers(Backend& backend) : backend_(backend) {}
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers() { finish(); }

  /// It keeps the `buffers` that the transfer needs. Both tables are by slot.
  void start(const RoutineCall& call, std::byte* const* addresses,
             std::span<const std::shared_ptr<Buffer>> buffers);

  /// Waits for those whose result `step` uses, or whose input it writes over.
  void make_way_for(const Program::Step& step);
  void finish() { finish(pending_.size()); }

 private:
  struct Pending {
    Communicator::Wait wait;
    int input_slot;
    int result_slot;
    std::shared_ptr<Buffer> input;
    std::shared_ptr<Buffer> result;
  };

  void finish(size_t count);

  Backend& backend_;
  std::vector<Pending> pending_;
};

}  // namespace porcini
