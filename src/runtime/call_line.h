#pragma once

#include <functional>
#include <string>

// The user's source line of an operator call. It is slow to find, so only a trace or a profile
// asks.

namespace porcini {

/// Gives the `file:line` that is running.
using Locator = std::function<std::string()>;

/// The line of this thread's current call. Empty without a way to find it.
const std::string& call_line(const Locator& locate);

/// What `call_line` last gave, if it was asked since this was.
std::string take_call_line();

/// The calls that `work` makes count as made at `line`, unless that is empty.
void call_from(const std::string& line, const std::function<void()>& work);

}  // namespace porcini
