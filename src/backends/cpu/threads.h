#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace porcini::cpu {

/// OpenMP's count, so `OMP_NUM_THREADS` sets it. One in a forked child, where libgomp would wait
/// for threads that no longer exist.
int thread_count();
/// For the calling thread's later work.
void set_thread_count(int count);

/// The calling thread's count, for as long as it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_thread_count(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { set_thread_count(before_); }

 private:
  int before_ = thread_count();
};

/// How many threads a light pass over that many elements keeps busy.
inline int64_t threads_for(int64_t elements) { return elements >> 14; }
/// The same, for a product of matrices.
inline int64_t threads_for_product(int64_t multiplications) { return multiplications >> 18; }

/// Cuts `0..count` into one run for each thread, of at most `most_threads`. `body` must not raise.
void parallel_for(int64_t count, int64_t most_threads,
                  const std::function<void(int64_t begin, int64_t end)>& body);

/// One, if that many equal tasks can be shared out evenly enough. Otherwise each takes all in turn.
int threads_per_task(int64_t count);

/// Gives the number of a task that nobody has taken, while there is one.
using NextTask = std::function<std::optional<int64_t>()>;
/// Runs `worker`, which may raise, on as many threads as `threads_per_task` leaves room for.
void run_tasks(int64_t count, const std::function<void(const NextTask&)>& worker);

}  // namespace porcini::cpu
