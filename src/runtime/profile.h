#pragma once

#include <functional>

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

/// `locate` gives the user's source line at an eager call. Raises if profiling is on already.
void start_profiling(std::function<std::string()> locate);
Profile stop_profiling();
bool is_profiling();

/// Says which eager call this thread's next steps serve: their programs serve many.
void note_eager_call(const std::string& name);

/// Times `run`, which runs `step` to its end.
void profile_step(const Program::Step& step, const std::function<void()>& run);

}  // namespace porcini
