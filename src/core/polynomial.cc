#include "core/polynomial.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace porcini {

std::vector<double> fit_polynomial(int terms,
                                   const std::function<long double(long double)>& function) {
  using Numbers = std::vector<long double>;
  // Of `multiple` times the angle of a point. It is reduced exactly, as an integer.
  const auto cosine = [&](int multiple, int point) {
    return std::cos(multiple * (2 * point + 1) % (4 * terms) * std::numbers::pi_v<long double> /
                    (2 * terms));
  };
  Numbers samples(terms);
  for (int point = 0; point < terms; ++point) samples[point] = function(cosine(1, point));

  Numbers sum(terms);
  // The coefficients of two Chebyshev polynomials in a row. The one before T0 equals T1.
  Numbers before(terms + 1);
  Numbers current(terms + 1);
  current[0] = before[1] = 1;
  for (int degree = 0; degree < terms; ++degree) {
    long double weight = 0;
    for (int point = 0; point < terms; ++point) weight += samples[point] * cosine(degree, point);
    weight *= (degree == 0 ? 1.0L : 2.0L) / terms;
    for (int i = 0; i <= degree; ++i) sum[i] += weight * current[i];
    for (int i = 0; i <= terms; ++i) before[i] = (i > 0 ? 2 * current[i - 1] : 0) - before[i];
    std::swap(before, current);
  }
  return {sum.rbegin(), sum.rend()};
}

}  // namespace porcini
