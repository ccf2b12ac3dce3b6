#include "backends/cuda/pool.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/error.h"

namespace porcini::cuda {
namespace {

/// What is idle and what is used may together exceed the most that was ever used by a quarter, or
/// by this much.
constexpr size_t least_slack = size_t{256} << 20;
constexpr size_t most_idle_blocks = 1 << 14;

}  // namespace

class Pool::Lease final : public Buffer {
 public:
  Lease(Pool& pool, Block block)
      : Buffer(Device::cuda, std::bit_cast<void*>(block.second)),
        pool_(pool),
        block_(std::move(block)) {}
  ~Lease() override { pool_.take_back(block_); }

 private:
  Pool& pool_;
  Block block_;
};

Pool::Pool(const Context& context, CUstream stream) : context_(context), stream_(stream) {
  const Driver& driver = context.enter();
  driver.call(driver.device_pool, &pool_, context.card().handle);
  // By default a pool gives its free memory back at every synchronisation.
  uint64_t keep = std::numeric_limits<uint64_t>::max();
  driver.call(driver.pool_set_attribute, pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

std::shared_ptr<Buffer> Pool::allocate(size_t bytes) {
  std::unique_lock lock(mutex_);
  Block block{bytes, 0};
  if (const auto fit = idle_.lower_bound(block); fit != idle_.end() && fit->first == bytes) {
    block = idle_.extract(fit).value();
    idle_bytes_ -= bytes;
  } else {
    block.second = ask_driver(bytes);
  }
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  lock.unlock();
  return std::make_shared<Lease>(*this, block);
}

CUdeviceptr Pool::ask_driver(size_t bytes) {
  const Driver& driver = context_.enter();
  const size_t peak = std::max(peak_bytes_, used_bytes_ + bytes);
  shrink_to(peak + std::max(peak / 4, least_slack) - used_bytes_ - bytes);

  CUdeviceptr address = 0;
  const auto fits = [&] {
    if (bytes > context_.card().bytes) return false;
    const CUresult status = driver.allocate(&address, bytes, pool_, stream_);
    if (status != CUDA_ERROR_OUT_OF_MEMORY) driver.check(status, driver.allocate.name);
    return status == CUDA_SUCCESS;
  };
  if (fits()) return address;
  shrink_to(0);
  context_.synchronize();
  driver.call(driver.pool_trim, pool_, size_t{0});
  if (fits()) return address;

  size_t free = 0;
  size_t total = 0;
  driver.call(driver.memory_info, &free, &total);
  fail(ErrorKind::memory, "cannot allocate ", bytes, " bytes on the GPU: ", context_.card().name,
       " has ", free >> 20, " MiB free of ", total >> 20, " MiB, and Porcini's tensors hold ",
       used_bytes_ >> 20, " MiB");
}

void Pool::take_back(Block block) noexcept {
  if (is_forked_child()) return;
  const std::lock_guard lock(mutex_);
  idle_.insert(block);
  idle_bytes_ += block.first;
  used_bytes_ -= block.first;
  if ((is_plain() || idle_.size() > most_idle_blocks) && context_.try_enter()) shrink_to(0);
}

void Pool::shrink_to(size_t idle_bytes) noexcept {
  while (idle_bytes_ > idle_bytes) {
    const auto [bytes, address] = idle_.extract(std::prev(idle_.end())).value();
    idle_bytes_ -= bytes;
    // Freeing fails only once the context is broken, which the next call reports.
    context_.driver().free(address, stream_);
  }
}

}  // namespace porcini::cuda
