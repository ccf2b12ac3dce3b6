#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>

namespace porcini::cuda::fake {

/// A card's memory. Its addresses are not valid on the host, so a direct access crashes. They are
/// never reused, so an access after a free is out of bounds.
class Memory {
 public:
  static constexpr size_t capacity = size_t{16} << 30;

  size_t available() const { return capacity - used_; }

  /// Zero if there is no room.
  uint64_t allocate(size_t bytes) {
    if (bytes > available()) return 0;
    void* host = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED) return 0;
    // Fresh memory is not zero. A huge block stays untouched, so that it takes no pages.
    if (bytes < huge) std::memset(host, 0xcd, bytes);
    const uint64_t address = next_;
    blocks_[address] = {static_cast<std::byte*>(host), bytes};
    used_ += bytes;
    next_ += (bytes / alignment + 2) * alignment;
    return address;
  }

  bool free(uint64_t address) {
    const auto found = blocks_.find(address);
    if (found == blocks_.end()) return false;
    munmap(found->second.host, found->second.bytes);
    used_ -= found->second.bytes;
    blocks_.erase(found);
    return true;
  }

  /// The host memory behind a range. Null unless it lies within one allocation.
  void* find(uint64_t address, size_t bytes) const {
    auto found = blocks_.upper_bound(address);
    if (found == blocks_.begin()) return nullptr;
    const auto& [start, block] = *--found;
    if (address - start + bytes > block.bytes) return nullptr;
    return block.host + (address - start);
  }

 private:
  struct Block {
    std::byte* host;
    size_t bytes;
  };

  static constexpr size_t alignment = 256;
  static constexpr size_t huge = size_t{1} << 28;

  std::map<uint64_t, Block> blocks_;
  size_t used_ = 0;
  uint64_t next_ = uint64_t{1} << 62;
};

}  // namespace porcini::cuda::fake
