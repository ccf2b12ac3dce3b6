#include "backends/cpu/threads.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>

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

}  // namespace porcini::cpu
