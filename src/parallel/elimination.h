#pragma once

#include <memory>
#include <vector>

namespace porcini::parallel {

/// A sum of terms, each of which depends on a few variables with finitely many options.
struct Problem {
  struct Term {
    /// No variable twice.
    std::vector<int> variables;
    /// Row-major, by their options.
    std::shared_ptr<const std::vector<double>> costs;
  };

  std::vector<int> option_counts;
  std::vector<Term> terms;

  double cost_of(const std::vector<int>& options) const;
};

struct Solution {
  std::vector<int> options;
  /// No options cost less. It is their cost, unless the search had to be bounded.
  double lower_bound;
};

/// Eliminates one variable after another, which is exact. Where one step would visit more than
/// `most_work` combinations, it takes that variable's terms in parts, and then improves the result.
Solution minimize(const Problem& problem, double most_work = 1 << 24);

}  // namespace porcini::parallel
