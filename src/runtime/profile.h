#pragma once

#include <functional>

#include "runtime/call_line.h"
#include "transforms/program.h"

// Timing every step that any thread runs.

namespace porcini {

/// All the runs of one step of a program from one source line.
struct StepProfile {
  /// The operators that were fused into it, and the lines that called them.
  std::vector<std::string> operators;
  std::vector<std::string> lines;
  /// The kernel or routine, as text.
  std::string work;
  /// Of one run: the bytes that it must read and write, and its arithmetic.
  int64_t bytes = 0;
  int64_t operations = 0;
  int64_t runs = 0;
  double seconds = 0;
  /// Whether the host did some of it for a device that cannot.
  bool is_on_host = false;
};

struct Profile {
  /// One run of `steps[step]`, in seconds from the start.
  struct Event {
    size_t step;
    int thread;
    double start;
    double seconds;
  };
  /// The timeline ends after this many. The totals go on.
  static constexpr size_t most_events = 1 << 18;

  std::vector<StepProfile> steps;
  std::vector<Event> events;
};

/// Raises if profiling is on already.
void start_profiling(Locator locate);
Profile stop_profiling();
bool is_profiling();

/// The steps of `run` serve an eager call of that name. Their program, which serves many, cannot
/// say.
std::vector<Array> profile_call(const std::string& name,
                                const std::function<std::vector<Array>()>& run);

/// Times `run`, which runs `step` to its end. Steps within it, such as a loop's, count as part of
/// it.
void profile_step(const Program::Step& step, const std::function<void()>& run);

/// Marks the step that this thread is running as `is_on_host`.
void note_host_work();

}  // namespace porcini
