#pragma once

#include "host_compiler.h"
#include "memory.h"

namespace porcini::cuda::fake {

inline constexpr unsigned warp_size = 32;

enum class Fault { none, out_of_bounds, misaligned, divergence };

/// Runs every thread of a launch, and returns the first fault. One grid may run at a time.
///
/// A block's threads are fibers. Each warp runs as far ahead of the others as barriers allow, in an
/// order that is reversed in every second block, and the blocks run last to first. So code that
/// counts on an order goes wrong. Shared memory is spoiled between blocks.
Fault run_grid(const LoadedKernel& kernel, Dim3 grid, unsigned threads, void** parameters,
               Memory& memory);

}  // namespace porcini::cuda::fake
