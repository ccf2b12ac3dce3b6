#include "parallel/footprint.h"

#include "core/strides.h"
#include "core/text.h"
#include "parallel/partition.h"
#include "primitives/collectives.h"
#include "transforms/program.h"

namespace porcini::parallel {
namespace {

Footprint::Message message_of(const RoutineCall& call, const Program::Step& step) {
  const Collective& collective = *call.as<Collective>();
  const std::string name = collective.describe();
  const size_t peers = std::max(collective.targets().size(), collective.sources().size());
  return {step.origins.empty() ? nullptr : step.origins[0], name.substr(0, name.find('[')),
          static_cast<int64_t>(peers), collective.bytes(call.inputs[0].type)};
}

}  // namespace

Footprint footprint_of(const Plan& plan, int64_t rank) {
  const std::unique_ptr<Graph> graph = partition(plan, rank);
  Arguments arguments;
  for (const Value input : graph->inputs()) {
    arguments.strides.push_back(row_major_strides(input.shape()));
  }
  Capabilities capabilities{};
  capabilities.library = true;
  const Program program = compile_program(*graph, arguments, capabilities);

  Footprint found;
  found.rank = rank;
  int64_t held = 0;
  const auto hold = [&](int slot, const auto&... words) {
    const int64_t bytes = program.slots[slot].bytes;
    found.peak_bytes = std::max(found.peak_bytes, held += bytes);
    if (bytes <= found.largest_bytes) return;
    found.largest_bytes = bytes;
    found.largest = text(words...);
  };
  for (int slot = 0; slot < program.input_count; ++slot) {
    const Settings::Input& input = plan.settings.inputs[slot];
    if (input.kind == Settings::Input::Kind::parameter) {
      hold(slot, "the parameter '", input.name, '\'');
      found.parameter_bytes += program.slots[slot].bytes;
    } else {
      hold(slot, input.kind == Settings::Input::Kind::argument ? "an input" : "a constant");
    }
  }
  static const Origin delivery{"the delivery of an output"};
  for (const Program::Step& step : program.steps) {
    const Origin& origin =
        step.origins.empty() || !step.origins.back() ? delivery : *step.origins.back();
    for (const int slot : step.acquire) {
      hold(slot, "a result of ", origin.name, origin.location.empty() ? "" : " at ",
           origin.location);
    }
    for (const int slot : step.release) held -= program.slots[slot].bytes;
    const auto* call = std::get_if<RoutineCall>(&step.work);
    if (call != nullptr && call->as<Collective>() != nullptr) {
      found.messages.push_back(message_of(*call, step));
    }
  }
  return found;
}

}  // namespace porcini::parallel
