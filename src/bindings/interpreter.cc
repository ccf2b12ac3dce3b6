#include "bindings/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "core/scoped.h"
#include "runtime/arrays.h"
#include "runtime/interruption.h"

namespace porcini::bindings {
namespace {

namespace nb = nanobind;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// To take the lock from a busy thread costs 5 ms.
constexpr milliseconds signal_period{200};
constexpr milliseconds longest_wait_at_exit{5000};

/// How many pieces of long work are under way. They nest where a graph calls Python.
std::atomic<int> all_work = 0;
thread_local int own_work = 0;
thread_local Clock::time_point signals_due;

struct CountedWork {
  CountedWork() { ++all_work, ++own_work; }
  CountedWork(const CountedWork&) = delete;
  CountedWork& operator=(const CountedWork&) = delete;
  ~CountedWork() { --all_work, --own_work; }
};

bool is_main_thread() { return gettid() == getpid(); }

void attend_to_python() {
  halt_if_left_behind();
  if (Clock::now() < signals_due) return;
  signals_due = Clock::now() + signal_period;
  if (!is_main_thread()) return;
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void without_interpreter_lock(const std::function<void()>& work) {
  const CountedWork counted;
  const Scoped attending(between_steps, attend_to_python);
  signals_due = Clock::now() + signal_period;
  const nb::gil_scoped_release unlocked;
  work();
}

/// The libraries are unloaded next, so no thread may be left inside one.
void wait_for_daemon_threads() {
  const Clock::time_point limit = Clock::now() + longest_wait_at_exit;
  while (all_work > own_work && Clock::now() < limit) std::this_thread::sleep_for(milliseconds(1));
}

/// Unwinding that meets a `noexcept` frame ends in `std::terminate`.
void prepare_for_exit() {
  static const std::terminate_handler usual = std::set_terminate([] {
    halt_if_left_behind();
    usual();
  });
  Py_AtExit(wait_for_daemon_threads);
}

}  // namespace

void halt_if_left_behind() {
  if (Py_IsInitialized() != 0 || is_main_thread()) return;
  all_work -= own_work;
  while (true) pause();
}

void share_the_interpreter() {
  wrap_long_work(without_interpreter_lock);
  pthread_atfork(nullptr, nullptr, [] { all_work = own_work; });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(prepare_for_exit));
}

}  // namespace porcini::bindings
