#include "backends/cpu/allocator.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <list>
#include <map>
#include <mutex>

#include "backends/cpu/loops.h"
#include "core/error.h"

namespace porcini::cpu {
namespace {

constexpr size_t inline_bytes = 64;
constexpr size_t smallest_cached = 64 << 10;
constexpr size_t huge_page = 2 << 20;
/// From here on a block also serves for half its size, so that programs with near needs share one.
constexpr size_t smallest_shared = 128 << 20;
constexpr int64_t largest_scratch = 16 << 20;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/// Eight sizes to each doubling, so that near sizes share blocks and waste an eighth at most.
size_t size_class(size_t bytes) {
  const size_t size = round_up(bytes, std::bit_floor(bytes) / 8);
  return size < huge_page ? size : round_up(size, huge_page);
}

void* map_block(size_t size) {
  const size_t slack = size < huge_page ? 0 : huge_page;
  void* const mapped =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % huge_page;
  std::byte* const block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + size, slack - lead);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

struct Mapping {
  void* data;
  size_t size;
};

class BlockCache {
 public:
  /// Never destroyed: a buffer may outlive every static object.
  static BlockCache& instance() {
    static auto* const cache = new BlockCache;
    return *cache;
  }

  /// Of equal blocks, the one freed last is the likeliest to be in the CPU's caches.
  Mapping take(size_t size) {
    const std::lock_guard lock(mutex_);
    auto found = by_size_.upper_bound(size);
    if (found != by_size_.begin() && std::prev(found)->first == size) return remove(--found);
    if (size >= smallest_shared) {
      if (found != by_size_.end() && found->first <= 2 * size) return remove(found);
      if (found != by_size_.begin() && (--found)->first >= size / 2) release(found);
    }
    if (void* const block = map_block(size)) return {block, size};
    shrink_to(0);
    return {map_block(size), size};
  }

  void give(Mapping block) {
    const std::lock_guard lock(mutex_);
    by_size_.emplace(block.size, by_age_.insert(by_age_.end(), block));
    bytes_ += block.size;
    shrink_to(limit_);
  }

  size_t bytes() {
    const std::lock_guard lock(mutex_);
    return bytes_;
  }

 private:
  /// Blocks of one size stand in the order in which they were freed.
  using Index = std::multimap<size_t, std::list<Mapping>::iterator>;

  /// The lock is held across a fork, so that the child never inherits it from another thread.
  BlockCache() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  Mapping remove(Index::iterator entry) {
    const Mapping block = *entry->second;
    bytes_ -= entry->first;
    by_age_.erase(entry->second);
    by_size_.erase(entry);
    return block;
  }

  void release(Index::iterator entry) {
    const Mapping block = remove(entry);
    munmap(block.data, block.size);
  }

  void shrink_to(size_t target) {
    while (bytes_ > target) release(by_size_.lower_bound(by_age_.front().size));
  }

  std::mutex mutex_;
  std::list<Mapping> by_age_;
  Index by_size_;
  size_t bytes_ = 0;
  size_t limit_ = cache_limit();
};

/// A few elements lie in the buffer itself, which saves an allocation on each small eager call.
class InlineBuffer final : public Buffer {
 public:
  InlineBuffer() : Buffer(Device::cpu, &storage_) {}

 private:
  alignas(std::max_align_t) std::array<std::byte, inline_bytes> storage_;
};

class HeapBuffer final : public Buffer {
 public:
  explicit HeapBuffer(size_t size) : Buffer(Device::cpu, operator new(size, alignment)) {}
  ~HeapBuffer() override { operator delete(data(), alignment); }

 private:
  static constexpr std::align_val_t alignment{cache_line};
};

class CachedBuffer final : public Buffer {
 public:
  explicit CachedBuffer(Mapping block) : Buffer(Device::cpu, block.data), size_(block.size) {}
  ~CachedBuffer() override { BlockCache::instance().give({data(), size_}); }

 private:
  size_t size_;
};

}  // namespace

std::shared_ptr<Buffer> allocate(int64_t bytes) {
  const auto wanted = static_cast<size_t>(bytes);
  if (wanted <= inline_bytes && !is_sanitized) return std::make_shared<InlineBuffer>();
  if (wanted < smallest_cached) return std::make_shared<HeapBuffer>(wanted);
  const Mapping block = BlockCache::instance().take(size_class(wanted));
  if (block.data == nullptr) fail(ErrorKind::memory, "the host has no room for ", bytes, " bytes.");
  return std::make_shared<CachedBuffer>(block);
}

std::shared_ptr<Buffer> allocate_scratch(int64_t bytes) {
  auto size = static_cast<int64_t>(smallest_cached);
  if (bytes < size || bytes > largest_scratch || is_sanitized) return allocate(bytes);
  while (size < bytes) size *= 4;
  return allocate(size);
}

int64_t cached_bytes() { return static_cast<int64_t>(BlockCache::instance().bytes()); }

int64_t cache_limit() {
  return std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8, int64_t{8} << 30);
}

}  // namespace porcini::cpu
