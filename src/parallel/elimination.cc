#include "parallel/elimination.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

namespace porcini::parallel {
namespace {

using Term = Problem::Term;
using Terms = std::vector<Term>;
using Counts = std::vector<int>;

double cost_at(const Term& term, const Counts& counts, const std::vector<int>& options) {
  size_t index = 0;
  for (const int variable : term.variables) index = index * counts[variable] + options[variable];
  return (*term.costs)[index];
}

double combinations(const auto& variables, const Counts& counts) {
  double product = 1;
  for (const int variable : variables) product *= counts[variable];
  return product;
}

/// Zero for a variable that the term does not have.
size_t stride_of(int variable, const Term& term, const Counts& counts) {
  size_t stride = 1;
  for (auto each = term.variables.rbegin(); each != term.variables.rend(); ++each) {
    if (*each == variable) return stride;
    stride *= counts[*each];
  }
  return 0;
}

/// Sets `variable` to its first best option, given the others. Returns whether that changed it.
bool choose(int variable, const Terms& terms, const Counts& counts, std::vector<int>& options) {
  const int before = options[variable];
  std::vector<double> costs(counts[variable]);
  for (int& option = options[variable] = 0; option < counts[variable]; ++option) {
    for (const Term& term : terms) costs[option] += cost_at(term, counts, options);
  }
  options[variable] = static_cast<int>(std::ranges::min_element(costs) - costs.begin());
  return options[variable] != before;
}

/// Adds `term` to `sum`, a table over `variables`, which include its own.
void add_term(std::vector<double>& sum, const std::vector<int>& variables, const Term& term,
              const Counts& counts) {
  std::vector<size_t> starts{0};
  for (size_t i = 0; i + 1 < variables.size(); ++i) {
    const size_t stride = stride_of(variables[i], term, counts);
    std::vector<size_t> more;
    for (const size_t start : starts) {
      for (int option = 0; option < counts[variables[i]]; ++option) {
        more.push_back(start + option * stride);
      }
    }
    starts = std::move(more);
  }
  const size_t stride = stride_of(variables.back(), term, counts);
  const int count = counts[variables.back()];
  double* to = sum.data();
  for (const size_t start : starts) {
    const double* from = term.costs->data() + start;
    for (int option = 0; option < count; ++option) *to++ += from[option * stride];
  }
}

/// The sum of some terms, as a table over `variables`.
class Side {
 public:
  Side(const Terms& terms, std::vector<int> variables, const Counts& counts)
      : counts_(counts), sum_{std::move(variables), nullptr} {
    std::vector<double> costs(static_cast<size_t>(combinations(sum_.variables, counts)));
    for (const Term& term : terms) add_term(costs, sum_.variables, term, counts);
    sum_.costs = std::make_shared<const std::vector<double>>(std::move(costs));
  }

  /// The part for one combination of `outer`, counted in row-major order.
  const double* at(size_t combination, const std::vector<int>& outer) const {
    const double* part = sum_.costs->data();
    for (auto each = outer.rbegin(); each != outer.rend(); ++each) {
      part += combination % counts_[*each] * stride_of(*each, sum_, counts_);
      combination /= counts_[*each];
    }
    return part;
  }

 private:
  const Counts& counts_;
  Term sum_;
};

std::set<int> variables_of(const Terms& terms) {
  std::set<int> variables;
  for (const Term& term : terms) variables.insert(term.variables.begin(), term.variables.end());
  return variables;
}

std::vector<int> others(const Terms& terms, int first, int second) {
  std::vector<int> rest;
  std::ranges::copy_if(variables_of(terms), std::back_inserter(rest),
                       [&](int each) { return each != first && each != second; });
  return rest;
}

/// The least sum of `terms` over `variable`. It is a product of matrices in which sums stand for
/// products and minima for sums, with the widest other variable along the columns.
Term eliminate(int variable, Terms terms, const Counts& counts) {
  std::vector<int> outer = others(terms, variable, variable);
  const auto widest = std::ranges::max_element(outer, {}, [&](int each) { return counts[each]; });
  const int column = widest == outer.end() ? -1 : *widest;
  std::erase(outer, column);
  const auto has_column = [&](const Term& term) { return stride_of(column, term, counts) > 0; };
  Terms with_column;
  std::ranges::copy_if(terms, std::back_inserter(with_column), has_column);
  std::erase_if(terms, has_column);

  const auto then = [&](std::vector<int> variables, std::initializer_list<int> more) {
    std::ranges::copy_if(more, std::back_inserter(variables), [](int each) { return each >= 0; });
    return variables;
  };
  const Side left(terms, then(others(terms, variable, column), {variable}), counts);
  const Side right(with_column, then(others(with_column, variable, column), {variable, column}),
                   counts);
  const auto rows = static_cast<size_t>(combinations(outer, counts));
  const size_t columns = column < 0 ? 1 : counts[column];
  std::vector<double> least(rows * columns, std::numeric_limits<double>::infinity());
  for (size_t row = 0; row < rows; ++row) {
    const double* a = left.at(row, outer);
    const double* b = right.at(row, outer);
    double* to = &least[row * columns];
    for (int option = 0; option < counts[variable]; ++option, b += columns) {
      const double base = a[option];
#pragma omp simd
      for (size_t i = 0; i < columns; ++i) {
        const double cost = base + b[i];
        to[i] = cost < to[i] ? cost : to[i];
      }
    }
  }
  return {then(outer, {column}), std::make_shared<const std::vector<double>>(std::move(least))};
}

/// As few lists as it easily finds, each of which has at most `most` combinations or one term.
std::vector<Terms> in_parts(Terms terms, const Counts& counts, double most) {
  std::ranges::stable_sort(terms, std::greater(), [](const Term& x) { return x.costs->size(); });
  std::vector<Terms> parts;
  std::vector<std::set<int>> scopes;
  for (Term& term : terms) {
    size_t i = 0;
    for (; i < parts.size(); ++i) {
      std::set<int> scope = scopes[i];
      scope.insert(term.variables.begin(), term.variables.end());
      if (scope == scopes[i] || combinations(scope, counts) <= most) break;
    }
    parts.resize(std::max(parts.size(), i + 1));
    scopes.resize(parts.size());
    scopes[i].insert(term.variables.begin(), term.variables.end());
    parts[i].push_back(std::move(term));
  }
  return parts;
}

class Search {
 public:
  Search(const Problem& problem, double most_work)
      : counts_(problem.option_counts), touching_(counts_.size()), work_(counts_.size()) {
    for (const Term& term : problem.terms) add(term);
    for (int variable = 0; variable < std::ssize(counts_); ++variable) enqueue(variable);
    while (!queue_.empty()) {
      const int variable = queue_.extract(queue_.begin()).value().second;
      const Terms& terms = buckets_.emplace_back(variable, take_terms_of(variable)).second;
      for (Terms& part : in_parts(terms, counts_, most_work)) {
        add(eliminate(variable, std::move(part), counts_));
      }
      for (const int neighbour : others(terms, variable, variable)) enqueue(neighbour);
    }
  }

  Solution solution() const {
    Solution found{std::vector<int>(counts_.size()), bound_};
    for (auto bucket = buckets_.rbegin(); bucket != buckets_.rend(); ++bucket) {
      choose(bucket->first, bucket->second, counts_, found.options);
    }
    return found;
  }

 private:
  void add(Term term) {
    if (term.variables.empty()) bound_ += term.costs->front();
    for (const int variable : term.variables) touching_[variable].insert(terms_.size());
    terms_.push_back(std::move(term));
  }

  Terms take_terms_of(int variable) {
    Terms taken;
    for (const size_t index : std::set(touching_[variable])) {
      for (const int each : taken.emplace_back(terms_[index]).variables)
        touching_[each].erase(index);
    }
    return taken;
  }

  /// The variable that leaves the smallest table goes first.
  void enqueue(int variable) {
    std::set<int> scope;
    for (const size_t index : touching_[variable]) {
      scope.insert(terms_[index].variables.begin(), terms_[index].variables.end());
    }
    scope.erase(variable);
    queue_.erase({work_[variable], variable});
    queue_.emplace(work_[variable] = {scope.size(), combinations(scope, counts_)}, variable);
  }

  using Work = std::pair<size_t, double>;

  const Counts& counts_;
  Terms terms_;
  std::vector<std::set<size_t>> touching_;
  std::vector<Work> work_;
  std::set<std::pair<Work, int>> queue_;
  std::vector<std::pair<int, Terms>> buckets_;
  double bound_ = 0;
};

/// Changes one variable at a time, while that helps.
void improve(const Problem& problem, std::vector<int>& options) {
  constexpr int most_rounds = 16;
  std::vector<Terms> touching(options.size());
  for (const Term& term : problem.terms) {
    for (const int variable : term.variables) touching[variable].push_back(term);
  }
  bool has_changed = true;
  for (int round = 0; has_changed && round < most_rounds; ++round) {
    has_changed = false;
    for (int variable = 0; variable < std::ssize(options); ++variable) {
      has_changed |= choose(variable, touching[variable], problem.option_counts, options);
    }
  }
}

}  // namespace

double Problem::cost_of(const std::vector<int>& options) const {
  double cost = 0;
  for (const Term& term : terms) cost += cost_at(term, option_counts, options);
  return cost;
}

Solution minimize(const Problem& problem, double most_work) {
  Solution found = Search(problem, most_work).solution();
  if (problem.cost_of(found.options) > found.lower_bound * (1 + 1e-9)) {
    // Every first option is the plain choice, and so a second good place to start from.
    std::vector<int> plain(found.options.size());
    improve(problem, plain);
    improve(problem, found.options);
    if (problem.cost_of(plain) < problem.cost_of(found.options)) found.options = plain;
  }
  const double cost = problem.cost_of(found.options);
  if (cost <= found.lower_bound * (1 + 1e-9)) found.lower_bound = cost;
  return found;
}

}  // namespace porcini::parallel
