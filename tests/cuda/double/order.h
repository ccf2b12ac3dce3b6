#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace porcini::cuda::fake {

/// One piece of a stream's work.
struct Stamp {
  size_t stream = 0;
  uint64_t count = 0;

  bool operator==(const Stamp&) const = default;
};

/// What a stream, an event or the host is sure to come after: a vector clock.
class Clock {
 public:
  bool follows(Stamp stamp) const {
    return stamp.count <= (stamp.stream < counts_.size() ? counts_[stamp.stream] : 0);
  }

  bool follows(const Clock& other) const {
    for (size_t stream = 0; stream < other.counts_.size(); ++stream) {
      if (!follows({stream, other.counts_[stream]})) return false;
    }
    return true;
  }

  void follow(Stamp stamp) {
    counts_.resize(std::max(counts_.size(), stamp.stream + 1));
    counts_[stamp.stream] = std::max(counts_[stamp.stream], stamp.count);
  }

  void follow(const Clock& other) {
    for (size_t stream = 0; stream < other.counts_.size(); ++stream) {
      follow({stream, other.counts_[stream]});
    }
  }

 private:
  std::vector<uint64_t> counts_;
};

}  // namespace porcini::cuda::fake
