#include "primitives/iterated.h"

#include <cmath>
#include <limits>
#include <random>
#include <unsupported/Eigen/SpecialFunctions>

#include "backends/common/scalar_math.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu {
namespace {

/// Fewer elements do not repay a thread.
constexpr int64_t thread_elements = 512;

/// One element's own random bits, for the standard library's distributions.
struct Stream {
  using result_type = uint64_t;  // NOLINT(readability-identifier-naming)
  uint64_t key;
  uint64_t counter = 0;

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return std::numeric_limits<uint64_t>::max(); }
  uint64_t operator()() { return scalar::threefry(key, counter++); }
};

template <class Distribution>
double sample(uint64_t key, double parameter) {
  if (std::isnan(parameter) || parameter < 0) return std::nan("");
  // Past the bound, both laws spread by less than a float32 resolves.
  if (parameter == 0 || parameter > 0x1p52) return parameter;
  Stream stream{key};
  return static_cast<double>(Distribution(parameter)(stream));
}

template <class First>
Runner at_each(int64_t count, double (*function)(First, double)) {
  return [=](Addresses data) {
    parallel_for(count, ceil_div(count, thread_elements), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        data.at<double>(2)[i] = function(data.at<First>(0)[i], data.at<double>(1)[i]);
      }
    });
  };
}

double lower_gamma(double a, double x) { return Eigen::numext::igamma(a, x); }
double upper_gamma(double a, double x) { return Eigen::numext::igammac(a, x); }
double lower_gamma_slope(double a, double x) { return Eigen::numext::igamma_der_a(a, x); }

}  // namespace

Runner iterated_runner(const RoutineCall& call) {
  const auto* iterated = call.as<Iterated>();
  if (iterated == nullptr) return {};
  const int64_t count = element_count(call.inputs[0].type.shape);
  using Function = Iterated::Function;
  switch (iterated->function) {
    case Function::gamma_sample: return at_each(count, sample<std::gamma_distribution<>>);
    case Function::poisson_sample:
      return at_each(count, sample<std::poisson_distribution<int64_t>>);
    case Function::lower_gamma: return at_each(count, lower_gamma);
    case Function::upper_gamma: return at_each(count, upper_gamma);
    default: return at_each(count, lower_gamma_slope);
  }
}

}  // namespace porcini::cpu
