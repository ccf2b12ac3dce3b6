#pragma once

#include "parallel/plan.h"

namespace porcini::parallel {

/// What one rank's program takes, counted from its fused kernels.
struct Footprint {
  struct Message {
    /// Null for one that delivers an output.
    std::shared_ptr<const Origin> call;
    std::string collective;
    int64_t peers;
    /// What this rank sends.
    int64_t bytes;
  };

  int64_t rank = 0;
  int64_t parameter_bytes = 0;
  /// The most that it holds at once, its inputs included.
  int64_t peak_bytes = 0;
  /// Its largest block of memory, and words for what that holds.
  int64_t largest_bytes = 0;
  std::string largest;
  std::vector<Message> messages;
};

Footprint footprint_of(const Plan& plan, int64_t rank);

}  // namespace porcini::parallel
