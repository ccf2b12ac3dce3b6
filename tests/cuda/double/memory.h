#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>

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
    const uint64_t address = next_;
    Block& block = blocks_[address] = {
        std::make_unique_for_overwrite<Word[]>(bytes / sizeof(Word) + 1), bytes};
    // Fresh memory is not zero. A huge block stays untouched, so that it takes no pages.
    if (bytes < huge) std::memset(block.words.get(), 0xcd, bytes);
    used_ += bytes;
    next_ += (bytes / alignment + 2) * alignment;
    return address;
  }

  bool free(uint64_t address) {
    const auto found = blocks_.find(address);
    if (found == blocks_.end()) return false;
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
    return reinterpret_cast<std::byte*>(block.words.get()) + (address - start);
  }

 private:
  using Word = std::max_align_t;
  struct Block {
    std::unique_ptr<Word[]> words;  // NOLINT(modernize-avoid-c-arrays)
    size_t bytes;
  };

  static constexpr size_t alignment = 256;
  static constexpr size_t huge = size_t{1} << 28;

  std::map<uint64_t, Block> blocks_;
  size_t used_ = 0;
  uint64_t next_ = uint64_t{1} << 62;
};

}  // namespace porcini::cuda::fake
