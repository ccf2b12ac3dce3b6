#pragma once

#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace porcini {

/// Maps byte strings to values, and forgets the least recently used beyond its capacity.
/// It may be shared between threads.
template <class T>
class BoundedCache {
 public:
  explicit BoundedCache(size_t capacity) : capacity_(capacity) {}

  /// The value for `key`, made by `make()` if there is none. `make` runs without the lock.
  template <class Make>
  T get(std::string_view key, const Make& make) {
    {
      const std::lock_guard lock(mutex_);
      if (const auto found = index_.find(key); found != index_.end()) {
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->value;
      }
    }
    std::string owned_key(key);
    return insert({std::move(owned_key), make()});
  }

  void forget(std::string_view key) {
    std::list<Entry> dropped;  // Its value is destroyed without the lock.
    const std::lock_guard lock(mutex_);
    if (auto found = index_.extract(key)) dropped.splice(dropped.end(), entries_, found.mapped());
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

 private:
  struct Entry {
    std::string key;
    T value;
  };

  T insert(Entry entry) {
    const std::lock_guard lock(mutex_);
    if (index_.contains(entry.key)) return entry.value;  // Another thread was quicker.
    if (entries_.size() == capacity_) {
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
    entries_.push_front(std::move(entry));
    index_.emplace(entries_.front().key, entries_.begin());
    return entries_.front().value;
  }

  size_t capacity_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // Most recently used first.
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
};

}  // namespace porcini
