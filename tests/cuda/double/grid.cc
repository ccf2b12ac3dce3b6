#include "grid.h"

#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <span>
#include <vector>

namespace porcini::cuda::fake {
namespace {

using boost::context::fiber;

/// Why a thread is not running.
enum class Stop { unborn, shuffle, barrier, exit };

struct Thread {
  Stop stop = Stop::unborn;
  /// While it runs, this is the scheduler's instead.
  fiber context;
  unsigned offered = 0;
  int distance = 0;
  unsigned received = 0;
};

/// Stacks are slow to make, so they outlive a launch.
boost::context::pooled_fixedsize_stack& stacks() {
  static auto* const pool = new boost::context::pooled_fixedsize_stack(256 << 10);
  return *pool;
}

class Scheduler {
 public:
  Scheduler(const HostKernel& kernel, Dim3 grid, unsigned threads, void** parameters,
            Memory& memory)
      : kernel_(kernel), parameters_(parameters), memory_(memory), threads_(threads) {
    hardware_ = {
        .thread = {},
        .block = {},
        .grid = grid,
        .memory = [](const void* address, size_t bytes,
                     bool writes) { return active->access(address, bytes, writes); },
        .barrier = [] { active->wait(Stop::barrier); },
        .shuffle = [](unsigned word, int distance) { return active->shuffle(word, distance); }};
    active = this;
  }

  Fault fault() const { return fault_; }

  void run_block(Dim3 block) {
    hardware_.block = block;
    for (Thread& thread : threads_) thread.stop = Stop::unborn;
    const auto warps = static_cast<unsigned>(threads_.size() / warp_size);
    const bool backwards = (block.x + block.y) % 2 == 0;
    do {
      for (unsigned i = 0; i < warps; ++i) run_warp((backwards ? warps - 1 - i : i) * warp_size);
    } while (common_stop(threads_) == Stop::barrier);
  }

 private:
  void report(Fault fault) {
    if (fault_ == Fault::none) fault_ = fault;
  }

  /// Threads that stop for different reasons would wait for each other for ever.
  Stop common_stop(std::span<const Thread> threads) {
    const Stop stop = threads[0].stop;
    if (std::ranges::count(threads, stop, &Thread::stop) == std::ssize(threads)) return stop;
    report(Fault::divergence);
    return Stop::exit;
  }

  void run_warp(unsigned first) {
    const std::span warp(&threads_[first], warp_size);
    while (true) {
      for (unsigned lane = 0; lane < warp_size; ++lane) resume(first + lane);
      if (common_stop(warp) != Stop::shuffle) return;
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        warp[lane].received = warp[(lane ^ warp[lane].distance) % warp_size].offered;
      }
    }
  }

  void resume(unsigned index) {
    Thread& thread = threads_[index];
    hardware_.thread.x = index;
    if (thread.stop == Stop::unborn) {
      thread.context = fiber(std::allocator_arg, stacks(), [this, &thread](fiber&& scheduler) {
        thread.context = std::move(scheduler);
        kernel_.run_thread(&hardware_, parameters_);
        thread.stop = Stop::exit;
        return std::move(thread.context);
      });
    }
    thread.context = std::move(thread.context).resume();
  }

  Thread& running() { return threads_[hardware_.thread.x]; }

  void wait(Stop stop) {
    Thread& thread = running();
    thread.stop = stop;
    thread.context = std::move(thread.context).resume();
  }

  unsigned shuffle(unsigned word, int distance) {
    running().offered = word;
    running().distance = distance;
    wait(Stop::shuffle);
    return running().received;
  }

  /// A faulty access goes to a spare place, so that the thread can run to its end.
  void* access(const void* pointer, size_t bytes, bool writes) {
    const auto address = std::bit_cast<uint64_t>(pointer);
    void* host = memory_.find(address, bytes, writes);
    if (host != nullptr && address % bytes == 0) return host;
    report(host == nullptr ? Fault::out_of_bounds : Fault::misaligned);
    return &spare_;
  }

  static inline Scheduler* active = nullptr;

  const HostKernel& kernel_;
  void** parameters_;
  Memory& memory_;
  std::vector<Thread> threads_;
  Hardware hardware_{};
  Fault fault_ = Fault::none;
  std::max_align_t spare_{};
};

}  // namespace

Fault run_grid(const LoadedKernel& kernel, Dim3 grid, unsigned threads, void** parameters,
               Memory& memory) {
  Scheduler scheduler(*kernel.code, grid, threads, parameters, memory);
  for (uint64_t n = uint64_t{grid.x} * grid.y; n-- > 0 && scheduler.fault() == Fault::none;) {
    if (void* shared = kernel.shared_memory()) std::memset(shared, poison, kernel.shared_bytes);
    scheduler.run_block({static_cast<unsigned>(n % grid.x), static_cast<unsigned>(n / grid.x), 0});
  }
  return scheduler.fault();
}

}  // namespace porcini::cuda::fake
