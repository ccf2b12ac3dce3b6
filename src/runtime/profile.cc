#include "runtime/profile.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "core/scoped.h"

namespace porcini {
namespace {

using Clock = std::chrono::steady_clock;

struct Recorder {
  std::mutex mutex;
  std::atomic<bool> is_on = false;
  Locator locate;
  Clock::time_point start;
  Profile profile;
  std::map<std::string, size_t> index;
} recorder;

thread_local Origin eager_call;
thread_local bool is_in_step = false;
thread_local bool is_on_host = false;

void add_once(std::vector<std::string>& words, const std::string& word) {
  if (!word.empty() && std::ranges::count(words, word) == 0) words.push_back(word);
}

StepProfile describe(const Program::Step& step) {
  StepProfile described;
  for (const auto& origin : step.origins) {
    add_once(described.operators, origin->name);
    add_once(described.lines, origin->location);
  }
  if (step.origins.empty()) {
    add_once(described.operators, eager_call.name);
    add_once(described.lines, eager_call.location);
  }
  std::visit(
      [&](const auto& work) {
        described.work = text(work);
        described.bytes = work.bytes();
        described.operations = work.operations();
      },
      step.work);
  return described;
}

}  // namespace

void start_profiling(Locator locate) {
  const std::lock_guard lock(recorder.mutex);
  if (recorder.is_on) fail(ErrorKind::runtime, "a profile is being taken; expected one at a time.");
  recorder.locate = std::move(locate);
  recorder.start = Clock::now();
  recorder.is_on = true;
}

Profile stop_profiling() {
  const std::lock_guard lock(recorder.mutex);
  recorder.is_on = false;
  recorder.index.clear();
  return std::exchange(recorder.profile, {});
}

bool is_profiling() { return recorder.is_on.load(std::memory_order_relaxed); }

std::vector<Array> profile_call(const std::string& name,
                                const std::function<std::vector<Array>()>& run) {
  const Scoped scope(eager_call, {name, call_line(recorder.locate)});
  return run();
}

void note_host_work() { is_on_host = true; }

void profile_step(const Program::Step& step, const std::function<void()>& run) {
  if (is_in_step) return run();
  const Scoped inside(is_in_step, true);
  is_on_host = false;
  static std::atomic<int> threads = 0;
  thread_local const int thread = threads++;
  const auto seconds = [](Clock::duration time) {
    return std::chrono::duration<double>(time).count();
  };
  const Clock::time_point start = Clock::now();
  run();
  const double taken = seconds(Clock::now() - start);

  StepProfile described = describe(step);
  described.is_on_host = is_on_host;
  const std::string key = text(described.operators, described.lines, described.work);
  const std::lock_guard lock(recorder.mutex);
  if (!recorder.is_on) return;
  auto& [steps, events] = recorder.profile;
  const auto [entry, is_new] = recorder.index.try_emplace(key, steps.size());
  if (is_new) steps.push_back(std::move(described));
  steps[entry->second].runs += 1;
  steps[entry->second].seconds += taken;
  if (events.size() < Profile::most_events) {
    events.push_back({entry->second, thread, seconds(start - recorder.start), taken});
  }
}

}  // namespace porcini
