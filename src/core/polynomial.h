#pragma once

#include <functional>
#include <vector>

namespace porcini {

/// The coefficients, from the highest power down, of the polynomial of that many `terms` that meets
/// `function` at Chebyshev's points of [-1, 1]. For a smooth function it is close to the best fit,
/// so approximations are derived from their definitions, and nobody keeps tables of them.
std::vector<double> fit_polynomial(int terms,
                                   const std::function<long double(long double)>& function);

}  // namespace porcini
