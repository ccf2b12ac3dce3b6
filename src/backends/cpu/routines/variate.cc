#include "primitives/variate.h"

#include <cmath>
#include <limits>
#include <random>

#include "backends/common/scalar_math.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu {
namespace {

/// Fewer samples do not repay a thread.
constexpr int64_t thread_samples = 512;

/// One element's own random bits, for the standard library's distributions.
struct Stream {
  using result_type = uint64_t;  // NOLINT(readability-identifier-naming)
  uint64_t key;
  uint64_t counter = 0;

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return std::numeric_limits<uint64_t>::max(); }
  uint64_t operator()() { return scalar::threefry(key, counter++); }
};

double sample(Variate::Law law, double parameter, Stream stream) {
  if (std::isnan(parameter) || parameter < 0) return std::nan("");
  // Past the bound, both laws spread by less than a float32 resolves.
  if (parameter == 0 || parameter > 0x1p52) return parameter;
  if (law == Variate::Law::gamma) return std::gamma_distribution(parameter)(stream);
  return static_cast<double>(std::poisson_distribution<int64_t>(parameter)(stream));
}

}  // namespace

Runner variate_runner(const RoutineCall& call) {
  const auto* variate = call.as<Variate>();
  if (variate == nullptr) return {};
  return [law = variate->law, count = element_count(call.inputs[0].type.shape)](Addresses data) {
    parallel_for(count, ceil_div(count, thread_samples), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        data.at<double>(2)[i] = sample(law, data.at<double>(1)[i], {data.at<uint64_t>(0)[i]});
      }
    });
  };
}

}  // namespace porcini::cpu
