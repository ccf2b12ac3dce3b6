#pragma once

#include <nanobind/nanobind.h>

// Long work runs without the interpreter's lock. It must still hear of signals, and of the exit.

namespace porcini::bindings {

void share_the_interpreter();

/// For a `catch (...)`. Once it is exiting, Python ends a daemon thread by unwinding its stack,
/// which frames of C++ do not survive. Such a thread sleeps here until the process is gone.
void halt_if_left_behind();

/// For a caller that holds Python objects or the lock, which that unwinding must not release.
inline nanobind::object call_python(nanobind::handle function, nanobind::handle argument) {
  try {
    return function(argument);
  } catch (...) {
    halt_if_left_behind();
    throw;
  }
}

}  // namespace porcini::bindings
