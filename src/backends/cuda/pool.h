#pragma once

#include <mutex>
#include <set>

#include "backends/cuda/context.h"

namespace porcini::cuda {

/// The driver's stream-ordered pool, behind a cache of blocks by their exact size. The cache gives
/// the lowest address first, so a step that repeats finds its addresses again, as its graphs need.
class Pool {
 public:
  Pool(const Context& context, CUstream stream);

  /// If the card is full, it gives back all that is idle and tries once more before it raises.
  std::shared_ptr<Buffer> allocate(size_t bytes);

 private:
  class Lease;
  /// Its size and address.
  using Block = std::pair<size_t, CUdeviceptr>;

  CUdeviceptr ask_driver(size_t bytes);
  void take_back(Block block) noexcept;
  /// Frees the largest idle blocks.
  void shrink_to(size_t idle_bytes) noexcept;

  const Context& context_;
  CUstream stream_;
  CUmemoryPool pool_ = nullptr;

  std::mutex mutex_;
  std::set<Block> idle_;
  size_t idle_bytes_ = 0;
  size_t used_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace porcini::cuda
