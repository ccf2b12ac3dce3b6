#pragma once

#include <functional>
#include <span>

#include "core/text.h"
#include "primitives/routine.h"

namespace porcini {

/// A function of the host program's, such as an operator that a user defined in Python. Its
/// gradient is the user's too, and so a step on the tape.
struct Callback final : Routine {
  /// It gets the address of each input and then of each result, all row-major and on the host.
  using Function = std::function<void(std::span<std::byte* const>)>;

  Function function;
  Types results;
  /// Tells it from the others in its graph. Two are never merged, since they may have effects.
  int site;

  Callback(Function function, Types results, int site)
      : function(std::move(function)), results(std::move(results)), site(site) {}
  std::string describe() const override { return text("callback[", site, ']'); }
  Types infer(const Values& /*inputs*/) const override { return results; }
};

}  // namespace porcini
