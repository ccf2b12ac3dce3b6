#pragma once

#include <memory>

#include "core/buffer.h"

namespace porcini::cpu {

/// AddressSanitizer knows where a value ends only if it has a block of the heap to itself.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

/// Large blocks are kept for reuse when freed, and lie in huge pages: for a large result, faulting
/// its pages in costs more than computing it. Raises a memory error if there is no room.
std::shared_ptr<Buffer> allocate(int64_t bytes);
/// For what one step needs while it runs. It comes in few sizes, so all steps share a few blocks,
/// which the CPU's caches then hold.
std::shared_ptr<Buffer> allocate_scratch(int64_t bytes);

/// The bytes that are kept now, and the most that ever are.
int64_t cached_bytes();
int64_t cache_limit();

}  // namespace porcini::cpu
