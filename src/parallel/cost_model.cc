#include "parallel/cost_model.h"

#include "primitives/views.h"

namespace porcini::parallel {
namespace {

// Round figures for GPUs in one machine. Only their ratios matter.
constexpr double memory_bytes_per_second = 1e12;
constexpr double link_bytes_per_second = 1e11;
constexpr double collective_latency = 1e-5;

double exchange_seconds(double bytes) {
  return bytes > 0 ? collective_latency + bytes / link_bytes_per_second : 0;
}

double tile_bytes(Value value, const Sharding& sharding) {
  return static_cast<double>(
      TensorType{value.dtype(), tile_of(value.shape(), sharding, 0).shape}.bytes());
}

}  // namespace

double call_seconds(const CallRule& rule, const Dims& pieces, int64_t ranks,
                    const std::vector<std::optional<Sharding>>& operands) {
  const auto sharding_of = [&](Value value) { return rule.sharding_of(value, pieces, ranks); };
  double seconds = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Value operand = rule.operands()[i];
    if (!operands[i]) continue;
    const int64_t bytes = redistribution_bytes(operand.type(), *operands[i], sharding_of(operand));
    seconds += exchange_seconds(static_cast<double>(bytes));
  }
  for (const Node* node : rule.nodes()) {
    if (node->as<Enter>() != nullptr || node->as<StopGradient>() != nullptr ||
        as_view(*node) != nullptr)
      continue;
    std::vector<Sharding> inputs;
    for (const Value input : node->inputs) {
      seconds +=
          tile_bytes(input, inputs.emplace_back(sharding_of(input))) / memory_bytes_per_second;
    }
    // A ring all-reduce sends each element twice, less the rank's own share.
    const auto peers = static_cast<double>(peers_along(reduced_cuts(*node, inputs), 0).size());
    for (const Value result : node->results()) {
      const double bytes = tile_bytes(result, sharding_of(result));
      seconds += bytes / memory_bytes_per_second + exchange_seconds(2 * bytes * (1 - 1 / peers));
    }
  }
  return seconds;
}

}  // namespace porcini::parallel
