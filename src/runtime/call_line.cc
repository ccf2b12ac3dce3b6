#include "runtime/call_line.h"

#include <utility>

#include "core/scoped.h"

namespace porcini {
namespace {

thread_local std::string latest;
thread_local std::string_view imposed;

}  // namespace

const std::string& call_line(const Locator& locate) {
  return latest = imposed.empty() && locate ? locate() : std::string(imposed);
}

std::string take_call_line() { return std::exchange(latest, {}); }

void call_from(const std::string& line, const std::function<void()>& work) {
  const Scoped scope(imposed, line);
  work();
}

}  // namespace porcini
