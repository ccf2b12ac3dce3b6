#include "primitives/edits.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/cpu/routines/routines.h"

namespace porcini::cpu {
namespace {

std::vector<double> tokens_of(const double* sequences, int64_t length, int64_t index) {
  std::vector<double> tokens(sequences + index * length, sequences + (index + 1) * length);
  std::erase_if(tokens, [](double token) { return std::isnan(token); });
  return tokens;
}

int64_t distance(const std::vector<double>& a, const std::vector<double>& b) {
  Dims costs = first_axes(std::ssize(b) + 1);  // From what has passed of `a` to each prefix of `b`.
  for (const double token : a) {
    int64_t diagonal = costs[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      const int64_t replaced = diagonal + (token == b[i] ? 0 : 1);
      diagonal = std::exchange(costs[i + 1], std::min({replaced, costs[i] + 1, costs[i + 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

Runner edits_runner(const RoutineCall& call) {
  if (call.as<EditDistance>() == nullptr) return {};
  return
      [count = element_count(call.results[0].type.shape), first = call.inputs[0].type.shape.back(),
       second = call.inputs[1].type.shape.back()](Addresses addresses) {
        for (int64_t i = 0; i < count; ++i) {
          addresses.at<int64_t>(2)[i] = distance(tokens_of(addresses.at<double>(0), first, i),
                                                 tokens_of(addresses.at<double>(1), second, i));
        }
      };
}

}  // namespace porcini::cpu
