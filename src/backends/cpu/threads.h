#pragma once

#include <cstdint>
#include <functional>

namespace porcini::cpu {

/// OpenMP's count, so `OMP_NUM_THREADS` sets it. One in a forked child, where libgomp would wait
/// for threads that no longer exist.
int thread_count();
/// For the calling thread's later work.
void set_thread_count(int count);

/// How many threads a light pass over that many elements keeps busy.
inline int64_t threads_for(int64_t elements) { return elements >> 14; }

/// Cuts `0..count` into one run for each thread, of at most `most_threads`. `body` must not raise.
void parallel_for(int64_t count, int64_t most_threads,
                  const std::function<void(int64_t begin, int64_t end)>& body);

}  // namespace porcini::cpu
