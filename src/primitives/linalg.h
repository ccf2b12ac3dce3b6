#pragma once

#include "primitives/routine.h"

// Linear algebra on the last two axes, in float64.

namespace porcini {

/// (a, b), whose leading axes are equal: the x for which a x = b.
struct Solve final : Routine {
  enum class Form {
    general,
    /// Only that triangle of `a` is read.
    lower,
    upper,
    /// `a` need not be square. Of the x that come closest, the shortest.
    least_squares,
    /// `a` is a permutation, as a column of the rows that LAPACK swapped with, counted from 1.
    swaps,
  };
  Form form;

  explicit Solve(Form form) : form(form) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  std::vector<Gradient> gradients(const Node& node, const std::vector<bool>& wanted,
                                  const Flow& flow) const override;
};

/// Of a square matrix.
struct Factorize final : Routine {
  enum class Form {
    /// The lower triangular L for which L L^T = a, or NaN. Only the lower triangle is read.
    cholesky,
    /// The determinant, its sign and the logarithm of its magnitude, each as a 1 x 1 matrix.
    determinant,
  };
  Form form;

  explicit Factorize(Form form) : form(form) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  FactorRule factors(const Node& node) const override;
  Gradient gradient(const Node& node, size_t input, const Flow& flow) const override;
};

/// The leading axes broadcast, or this raises. The last two fit together.
Value solve(Solve::Form form, Value a, Value b);
Value invert(Solve::Form form, Value a);
Values factorize(Factorize::Form form, Value a);

/// Whether each element of a square matrix is on its diagonal.
Value on_diagonal(Graph& graph, int64_t extent);
/// The elements at which two axes agree, along a new last axis in their place.
Value diagonal(Value x, int64_t first, int64_t second);

}  // namespace porcini
