#pragma once

#include <memory>

#include "core/buffer.h"

namespace porcini::cpu {

/// Large blocks are kept for reuse when freed, and lie in huge pages: for a large result, faulting
/// its pages in costs more than computing it. Raises a memory error if there is no room.
std::shared_ptr<Buffer> allocate(int64_t bytes);

/// The bytes that are kept now, and the most that ever are.
int64_t cached_bytes();
int64_t cache_limit();

}  // namespace porcini::cpu
