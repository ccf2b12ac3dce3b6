#include "backends/cpu/threads.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

namespace porcini::cpu {
namespace {

bool is_forked = false;
[[maybe_unused]] const int fork_hook = pthread_atfork(nullptr, nullptr, [] { is_forked = true; });

}  // namespace

int thread_count() { return is_forked ? 1 : omp_get_max_threads(); }

void set_thread_count(int count) { omp_set_num_threads(count); }

void parallel_for(int64_t count, int64_t most_threads,
                  const std::function<void(int64_t begin, int64_t end)>& body) {
  const int64_t workers = std::min({count, most_threads, int64_t{thread_count()}});
  if (workers <= 1) return body(0, count);
    // The team always has its full size, since libgomp ends and restarts threads when it changes.
#pragma omp parallel
  {
    const int64_t busy = std::min<int64_t>(workers, omp_get_num_threads());
    const int64_t me = omp_get_thread_num();
    if (me < busy) body(count * me / busy, count * (me + 1) / busy);
  }
}

int threads_per_task(int64_t count) {
  const int threads = thread_count();
  return count >= int64_t{4} * threads || count % threads == 0 ? 1 : threads;
}

// A thread's first task is always the same, so with few tasks it finds its data in its own cache.
void run_tasks(int64_t count, const std::function<void(const NextTask&)>& worker) {
  const int each = threads_per_task(count);
  const int64_t workers = thread_count() / each;
  std::atomic<int64_t> untaken = workers;
  std::vector<std::exception_ptr> errors(workers);
  parallel_for(workers, workers, [&](int64_t begin, int64_t end) {
    const ThreadCount threads(each);
    try {
      worker([&]() -> std::optional<int64_t> {
        const int64_t task = begin < end ? begin++ : untaken++;
        return task < count ? std::optional(task) : std::nullopt;
      });
    } catch (...) {
      errors[end - 1] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace porcini::cpu
