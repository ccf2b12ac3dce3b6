#pragma once

namespace porcini {

/// If it is set, this thread calls it between the steps of a run, for as long as the run has
/// changed none of its inputs. It may raise, and so end the run.
inline thread_local void (*between_steps)() = nullptr;

}  // namespace porcini
