#include "runtime/watch.h"

#include "core/scoped.h"
#include "runtime/tape.h"
#include "runtime/trace.h"

namespace porcini {
namespace {

Watcher current;
thread_local bool is_in_watcher = false;

}  // namespace

void watch_calls(Watcher watcher) { current = std::move(watcher); }

bool is_watching() { return current && !is_in_watcher; }

Tensors watch_call(const OperatorInstance& op, Inputs inputs, const std::function<Tensors()>& run) {
  const Watcher watcher = current;  // Another thread may end the watch meanwhile.
  for (Operand& operand : inputs.operands) {
    if (auto* tensor = std::get_if<Tensor>(&operand)) *tensor = tensor->frozen();
  }
  Tensors results = run();
  const Scoped inside(is_in_watcher, true);
  Tape::hide([&] { Trace::pause([&] { watcher(op, inputs, results); }); });
  return results;
}

}  // namespace porcini
