#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <map>
#include <utility>

#include "order.h"

namespace porcini::cuda::fake {

/// What memory holds before it is written.
inline constexpr int poison = 0xcd;

/// A card's memory. Its addresses are not valid on the host, so a direct access crashes. They are
/// never reused, so an access after a free is out of bounds.
class Memory {
 public:
  static constexpr size_t capacity = size_t{16} << 30;

  size_t available() const { return capacity - used_; }

  /// The accesses that follow belong to the work `now`, which comes after all that `clock` does.
  void begin(Stamp now, const Clock& clock) {
    now_ = now;
    clock_ = clock;
  }

  /// Whether two streams have used an allocation in no certain order, one of them to write.
  bool has_raced() const { return has_raced_; }

  /// Zero if there is no room.
  uint64_t allocate(size_t bytes) {
    if (bytes > available()) return 0;
    void* host = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED) return 0;
    // A huge block stays untouched, so that it takes no pages.
    if (bytes < huge) std::memset(host, poison, bytes);
    const uint64_t address = next_;
    blocks_[address] = {static_cast<std::byte*>(host), bytes, now_};
    used_ += bytes;
    next_ += (bytes / alignment + 2) * alignment;
    return address;
  }

  bool free(uint64_t address) {
    const auto found = blocks_.find(address);
    if (found == blocks_.end()) return false;
    note(found->second, true);
    munmap(found->second.host, found->second.bytes);
    used_ -= found->second.bytes;
    blocks_.erase(found);
    return true;
  }

  /// The host memory behind a range. Null unless it lies within one allocation.
  void* find(uint64_t address, size_t bytes, bool writes) {
    auto found = blocks_.upper_bound(address);
    if (found == blocks_.begin()) return nullptr;
    auto& [start, block] = *--found;
    if (address - start + bytes > block.bytes) return nullptr;
    note(block, writes);
    return block.host + (address - start);
  }

 private:
  struct Block {
    std::byte* host;
    size_t bytes;
    Stamp written;
    Clock read = {};
  };

  void note(Block& block, bool writes) {
    if (block.written == now_) return;
    has_raced_ |= !clock_.follows(block.written) || (writes && !clock_.follows(block.read));
    if (writes) {
      block.written = now_;
    } else {
      block.read.follow(now_);
    }
  }

  static constexpr size_t alignment = 256;
  static constexpr size_t huge = size_t{1} << 28;

  std::map<uint64_t, Block> blocks_;
  size_t used_ = 0;
  uint64_t next_ = uint64_t{1} << 62;
  Stamp now_;
  Clock clock_;
  bool has_raced_ = false;
};

}  // namespace porcini::cuda::fake
